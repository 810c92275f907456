"""The wind forecast that needs no weather."""

from functools import lru_cache

import numpy as np
from scipy.special import betaincinv

from winnow.kinds.wind.features import USUAL_OUTPUT
from winnow.models.model import LEVELS, Model
from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats, first_known

_CONCENTRATION = 1.6
"""Hourly output piles up at nothing and at full power, as a beta distribution this flat does."""


class FadingPersistence(Model):
    """The last reading, fading into the usual spread of a farm's output about its recent mean."""

    name = "naive"
    min_days = 0

    def predict(self, samples: Samples) -> Floats:
        usual = 0.7 * first_known(samples["lag.usual"], USUAL_OUTPUT) + 0.3 * USUAL_OUTPUT
        fresh = first_known(samples["fresh"], 0.0)
        last = first_known(samples["last_output"], 0.0) + fresh * USUAL_OUTPUT
        mean = (last + (1 - fresh) * usual).clip(0.02, 0.98)
        concentration = (_CONCENTRATION + 1) / (1.01 - fresh**2) - 1
        # Rounded, because the inverse is slow, and the same ones are then asked for many times.
        shapes = mean.round(2).tolist(), concentration.round(1).tolist()
        return np.array(list(map(_beta_quantiles, *shapes)))


@lru_cache(1 << 14)
def _beta_quantiles(mean: float, concentration: float) -> Floats:
    return betaincinv(concentration * mean, concentration * (1 - mean), LEVELS)
