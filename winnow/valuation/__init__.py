"""What training data is worth, and which of it to keep. No clock, no I/O."""
