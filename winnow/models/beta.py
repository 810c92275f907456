"""Quantiles of a share that lies between 0 and 1, from its mean and how sure that is."""

from functools import lru_cache

import numpy as np
from scipy.special import betaincinv

from winnow.models.model import LEVELS
from winnow.timeline.arrays import Floats


def beta_quantiles(mean: Floats, concentration: Floats) -> Floats:
    """Those of each row's beta distribution, (n, len(LEVELS)). Both arguments are (n,).

    The variance is mean · (1 − mean) / (concentration + 1).
    """
    # Rounded, because the inverse is slow, and the same ones are then asked for many times.
    shapes = mean.clip(0.02, 0.98).round(2).tolist(), concentration.round(1).tolist()
    return np.array(list(map(_quantiles, *shapes)))


@lru_cache(1 << 14)
def _quantiles(mean: float, concentration: float) -> Floats:
    return betaincinv(concentration * mean, concentration * (1 - mean), LEVELS)
