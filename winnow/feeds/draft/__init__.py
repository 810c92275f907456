"""Draft a settings file from a user's data files."""
