"""What training data is worth, and which of it to keep. No clock, no I/O."""

from winnow.valuation.api import value_days, value_features
from winnow.valuation.entropy import entropy, z_scores
from winnow.valuation.learned import ValueModel
from winnow.valuation.shapley import Budget, Values

__all__ = ["Budget", "ValueModel", "Values", "entropy", "value_days", "value_features", "z_scores"]
