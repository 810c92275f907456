"""Yearly grid investment."""
