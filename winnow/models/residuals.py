"""Bands for a model that gives only a point, from its errors on days that it did not see."""

import numpy as np

from winnow.models.model import LEVELS
from winnow.timeline.arrays import Arrays, Floats, Ints, Mask

_ROWS_IN_A_BIN = 250
_MOST_BINS = 12


def held_out(day: Ints) -> Mask:
    """Which rows to keep out of training: every fifth day back from the last, so in all seasons."""
    days, rank = np.unique(day, return_inverse=True)
    return (len(days) - 1 - rank) % 5 == 0


def error_bands(forecast: Floats, actual: Floats) -> Arrays:
    """Error quantiles for low to high forecasts, from held-out points and their readings, (n,).

    Rows are binned by forecast. Gives each bin's mean forecast as `band_centres` (bins,), and the
    quantiles of actual − forecast as `band_errors` (bins, len(LEVELS)).
    """
    bins = np.array_split(
        np.argsort(forecast), np.clip(len(actual) // _ROWS_IN_A_BIN, 1, _MOST_BINS)
    )
    return {
        "band_centres": np.array([forecast[rows].mean() for rows in bins]),
        "band_errors": np.array([np.quantile((actual - forecast)[rows], LEVELS) for rows in bins]),
    }


def with_bands(forecast: Floats, arrays: Arrays) -> Floats:
    """Quantiles (n, len(LEVELS)) around point forecasts (n,), by the `error_bands` in `arrays`."""
    errors = [np.interp(forecast, arrays["band_centres"], at) for at in arrays["band_errors"].T]
    return forecast[:, None] + np.array(errors).T
