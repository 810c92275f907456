"""Forecast a weighted sum of series from their own forecasts."""
