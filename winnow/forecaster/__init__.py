"""Fit, predict and update, on arrays. Nothing here knows a store or a clock."""
