"""Solar plants."""
