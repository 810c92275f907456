"""Standardise columns as they were in training."""

import numpy as np

from winnow.timeline.arrays import Arrays, Floats


def moments(x: Floats, epsilon: float = 1e-6) -> Arrays:
    """The `mean` and standard `deviation` of each column's known values, for a model to store.

    `x` is (n, columns) or (n,). `epsilon` is added to each deviation, so that none is 0.
    """
    return {"mean": np.nanmean(x, axis=0), "deviation": np.nanstd(x, axis=0) + epsilon}


def z_scored(x: Floats, arrays: Arrays) -> Floats:
    """`x` in deviations from the mean, by the `moments` in `arrays`. A gap stays a gap."""
    return (x - arrays["mean"]) / arrays["deviation"]


def standardised(x: Floats, arrays: Arrays, limit: float) -> Floats:
    """`x` as a model's input: z-scores within ±`limit`, with a missing value as the mean."""
    return np.nan_to_num(z_scored(x, arrays)).clip(-limit, limit)
