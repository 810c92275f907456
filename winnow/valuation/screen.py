"""Which days are fit to validate on. Values that are scored against spoiled days are worthless."""

import numpy as np

from winnow.models.ridge import solve_ridge
from winnow.timeline.arrays import Floats, Ints, Mask

_ROUNDS = 5
_TOO_LOW, _TOO_HIGH = -2.0, 3.5
"""In robust standard deviations. Curtailment and outages only ever take output away."""


def trusted_days(x: Floats, y: Floats, day: Ints) -> Mask:
    """For each day from 0, whether its energy is near what a robust fit to the others gives."""
    trusted = np.ones(day.max() + 1, bool)
    floor = 0.15 * abs(y).mean() * np.bincount(day) + 1e-9
    for _ in range(_ROUNDS):
        rows = trusted[day]
        slopes = solve_ridge(x[rows].T @ x[rows], x[rows].T @ y[rows], penalty=1)
        expected = np.bincount(day, (x @ slopes).clip(0))
        ratio = np.log((np.bincount(day, y.clip(0)) + floor) / (expected + floor))
        centre = np.median(ratio[trusted])
        # The upper half sets the spread, because the lower half holds the spoiled days.
        spread = 1.4826 * np.median(ratio[ratio >= centre] - centre) + 1e-3
        trusted = (ratio > centre + _TOO_LOW * spread) & (ratio < centre + _TOO_HIGH * spread)
    return trusted
