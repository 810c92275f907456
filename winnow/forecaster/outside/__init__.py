"""Forecasts that winnow's own models did not make: a pretrained model's, and a user's."""
