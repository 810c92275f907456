"""Keeps a forecast from being confidently wrong: checks its inputs, and follows a new level."""
