"""What is due, and each step: from the store and a time, to new state and messages."""
