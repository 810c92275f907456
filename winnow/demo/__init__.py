"""The demo: a real wind farm, and a simulated series of each other kind."""
