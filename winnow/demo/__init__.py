"""The demo: a real wind farm, and a simulated market and region."""
