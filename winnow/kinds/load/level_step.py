"""A lasting step in a load, such as a large customer's arrival, told from its seasons."""

import numpy as np

from winnow.timeline.arrays import Floats, or_zero

_YEAR_DAYS = 365
_FEWEST_DAYS = 28
_SMALLEST = 0.18
"""As a logarithm. A month of unusual weather can move a load by nearly this much."""
_EXPLAINED = 0.5


def step_factors(growth: Floats) -> Floats:
    """What brings each day to today's level, (days,). It is 1 throughout if there was no step.

    `growth` (days,) is the log of each day's load over that of a year before, NaN where unknown.
    A step raises or lowers it for exactly one year. Only the clearest step is found.
    """
    known, days = np.isfinite(growth), np.arange(len(growth))
    ends = (days + _YEAR_DAYS).clip(max=len(days))
    counts, sums = (np.r_[0, values.cumsum()] for values in (known, or_zero(growth)))
    inside, total = counts[ends] - counts[days], sums[ends] - sums[days]
    outside = counts[-1] - inside
    possible = np.minimum(inside, outside) >= _FEWEST_DAYS
    if not possible.any():
        return np.ones(len(days))
    trend = (sums[-1] - total) / outside.clip(1)
    size = total / inside.clip(1) - trend
    explained = size**2 * inside * outside / counts[-1] ** 2 / (growth[known].var() + 1e-12)
    # A rise fits as well as a fall a year before it. The one that needs less of a trend is taken.
    day = np.where(possible, explained - abs(trend) / 10, -np.inf).argmax()
    is_step = abs(size[day]) > _SMALLEST and explained[day] > _EXPLAINED
    return np.exp(size[day] * is_step * (days < day))
