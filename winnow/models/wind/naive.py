"""The wind forecast that needs no weather."""

import numpy as np
from scipy.special import betaincinv

from winnow.models.model import LEVELS, Model
from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats, first_known

_USUAL_CAPACITY_FACTOR = 0.3
_CONCENTRATION = 1.6
"""Hourly output piles up at nothing and at full power, as a beta distribution this flat does."""


class Climatology(Model):
    """The usual spread of a farm's output, about a mean between the recent and the usual one."""

    name = "naive"
    min_days = 0

    def predict(self, samples: Samples) -> Floats:
        recent = first_known(samples["recent_output"], _USUAL_CAPACITY_FACTOR).clip(0, 1)
        mean, row = np.unique(0.7 * recent + 0.3 * _USUAL_CAPACITY_FACTOR, return_inverse=True)
        mean = mean[:, None]
        return betaincinv(_CONCENTRATION * mean, _CONCENTRATION * (1 - mean), LEVELS)[row]
