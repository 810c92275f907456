"""Bands for a model that gives only a point, from its errors on days that it did not see."""

import numpy as np

from winnow.models.model import LEVELS
from winnow.timeline.arrays import Arrays, Floats, Ints, Mask

_ROWS_IN_A_BIN = 250
_MOST_BINS = 12


def held_out(day: Ints) -> Mask:
    """Every fifth day, counted back from the last, so that every season has some."""
    days, rank = np.unique(day, return_inverse=True)
    return (len(days) - 1 - rank) % 5 == 0


def error_bands(forecast: Floats, actual: Floats) -> Arrays:
    """The quantiles of the error at each level of the forecast."""
    bins = np.array_split(
        np.argsort(forecast), np.clip(len(actual) // _ROWS_IN_A_BIN, 1, _MOST_BINS)
    )
    return {
        "band_centres": np.array([forecast[rows].mean() for rows in bins]),
        "band_errors": np.array([np.quantile((actual - forecast)[rows], LEVELS) for rows in bins]),
    }


def with_bands(forecast: Floats, arrays: Arrays) -> Floats:
    """Quantiles at LEVELS around each point."""
    errors = [np.interp(forecast, arrays["band_centres"], at) for at in arrays["band_errors"].T]
    return forecast[:, None] + np.array(errors).T
