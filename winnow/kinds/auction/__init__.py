"""Sealed auctions with few rounds."""
