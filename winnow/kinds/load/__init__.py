"""Electric load."""
