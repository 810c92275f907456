"""Streaming forecasts and bid advice for wind farms, power traders and grid planners."""
