"""Self-verification: how much of the last error to carry into the next forecast."""

import numpy as np

from winnow.timeline.arrays import Floats

_HALF_LIFE = 120
_PRIOR_GAIN, _PRIOR_ROUNDS = 0.2, 20
_SHOCK = 3.0
"""A residual counts up to this many times the median one, so one shock cannot derail a bid."""


def correction(residual: float, past: Floats) -> float:
    """What to add to the next forecast: the share of the last residual that is likely to last.

    `residual` is the last reading less its forecast, and `past` (rounds,) holds the earlier ones,
    oldest first. All are in the series' unit.
    """
    if len(past) < 3:
        return _PRIOR_GAIN * residual
    limit = _SHOCK * float(np.median(abs(past)))
    if not limit:
        return 0.0
    earlier, later = past[:-1].clip(-limit, limit), past[1:].clip(-limit, limit)
    recency = 0.5 ** (np.arange(len(later))[::-1] / _HALF_LIFE)
    prior = _PRIOR_ROUNDS * (np.mean(earlier**2) + 1e-12)
    gain = (recency @ (earlier * later) + _PRIOR_GAIN * prior) / (recency @ earlier**2 + prior)
    return float(np.clip(gain, -0.5, 0.9) * np.clip(residual, -limit, limit))
