"""Standardise columns as they were in training."""

import numpy as np

from winnow.timeline.arrays import Arrays, Floats


def moments(x: Floats) -> Arrays:
    """What a model stores of its training columns."""
    return {"mean": np.nanmean(x, axis=0), "deviation": np.nanstd(x, axis=0) + 1e-6}


def standardised(x: Floats, arrays: Arrays, limit: float) -> Floats:
    """Within `limit` deviations, with a missing value as the mean."""
    return np.nan_to_num((x - arrays["mean"]) / arrays["deviation"]).clip(-limit, limit)
