"""Bid advice, and the corrections that each clearing result feeds into the next bid."""
