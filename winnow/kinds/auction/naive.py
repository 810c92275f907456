"""The auction forecast that needs no training."""

import numpy as np

from winnow.models.model import LEVELS, Model
from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats, first_known

LAPLACE = -np.sign(LEVELS - 0.5) * np.log(1 - 2 * abs(LEVELS - 0.5))
"""Quantiles of a long-tailed error whose mean size is 1."""
_USUAL_MOVE = 0.08


class LastPrice(Model):
    """The last clearing price, with bands as wide as the recent moves."""

    name = "naive"
    min_days = 0

    def predict(self, samples: Samples) -> Floats:
        size = first_known(samples["volatility"], _USUAL_MOVE) + 0.001
        return samples["last"][:, None] + size[:, None] * LAPLACE
