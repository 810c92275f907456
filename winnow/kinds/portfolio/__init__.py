"""Weighted sums of other series."""
