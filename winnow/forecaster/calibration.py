"""Move each quantile to where past outcomes say that it belongs."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from winnow.models.model import NORMAL_SCORES
from winnow.timeline.arrays import Floats

MARKS = np.linspace(-5, 5, 41)
"""Normal scores at which outcomes are counted. They reach past LEVELS, so bands can widen."""
_NOMINAL = ndtr(MARKS)
_EDGES = np.r_[0, _NOMINAL]
_STEPS = np.diff(NORMAL_SCORES)
_PRIOR_DAYS = 5.0
"""The forecast's own bands count for as much as this many days of readings."""


def at_scores(quantiles: Floats, scores: Floats) -> Floats:
    """Interpolate quantiles (n, len(LEVELS)) to any normal scores, (n, len(scores)).

    Beyond the outermost levels, the last straight line goes on.
    """
    left = NORMAL_SCORES[1:-1].searchsorted(scores)
    along, below = (scores - NORMAL_SCORES[left]) / _STEPS[left], quantiles.take(left, axis=1)
    return below + along * (quantiles.take(left + 1, axis=1) - below)


def shares_below(quantiles: Floats, actual: Floats, bounds: tuple[float, float]) -> Floats:
    """How much of each reading is at or below its quantile at each of MARKS, (n, len(MARKS)).

    `quantiles` is (n, len(LEVELS)). `actual` (n,) and `bounds` are in the same unit. A reading
    that equals several quantiles, as 0 MW often does, is spread over them.
    """
    marks = at_scores(quantiles, MARKS).clip(*bounds)
    below = (marks < actual[:, None]).sum(axis=1)
    reached = (marks <= actual[:, None]).sum(axis=1)
    low, high = _EDGES[below][:, None], _EDGES[reached][:, None]
    spread = ((_NOMINAL - low) / np.maximum(high - low, 1e-12)).clip(0, 1)
    return np.where(high > low, spread, np.arange(len(MARKS)) >= below[:, None])


def true_scores(shares: Floats, recency: Floats, width: float) -> Floats:
    """The normal score of how often past readings fell below each of MARKS, (len(MARKS),).

    Args:
        shares: Each past day's mean `shares_below`, (days, len(MARKS)).
        recency: Each past day's weight, (days,).
        width: With no past, the bands are this many times as wide as the forecast's.
    """
    seen = (recency @ shares + _PRIOR_DAYS * ndtr(MARKS / width)) / (recency.sum() + _PRIOR_DAYS)
    return ndtri(seen.clip(1e-9, 1 - 1e-9))


def calibrated(quantiles: Floats, levels: ArrayLike, scores: Floats) -> Floats:
    """Quantiles (n, len(levels)) that past readings would have fallen below as often as promised.

    `quantiles` is the forecast, (n, len(LEVELS)), and `scores` are its past's `true_scores`.
    """
    return at_scores(quantiles, np.interp(ndtri(levels), scores, MARKS))
