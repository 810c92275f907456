"""Rows in a user's own columns, units and spellings, as winnow's messages."""
