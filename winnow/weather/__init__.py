"""Fetch weather runs from Open-Meteo for the series' places, keep them, and make facts of them."""
