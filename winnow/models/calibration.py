"""Move each quantile to where past outcomes say that it belongs."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from winnow.models.model import NORMAL_SCORES
from winnow.timeline.arrays import Floats

MARKS = np.linspace(-5, 5, 41)
"""Normal scores at which outcomes are counted. They reach past LEVELS, so bands can widen."""
_NOMINAL = ndtr(MARKS)
_PRIOR_DAYS = 5.0


def at_scores(quantiles: Floats, scores: Floats) -> Floats:
    """Quantiles at LEVELS, carried to any normal scores along straight lines."""
    left = (np.searchsorted(NORMAL_SCORES, scores) - 1).clip(0, len(NORMAL_SCORES) - 2)
    along = (scores - NORMAL_SCORES[left]) / np.diff(NORMAL_SCORES)[left]
    return quantiles[:, left] + along * (quantiles[:, left + 1] - quantiles[:, left])


def shares_below(quantiles: Floats, actual: Floats, bounds: tuple[float, float]) -> Floats:
    """The share of outcomes that fell at or below each of MARKS.

    An outcome that equals several quantiles, as 0 MW often does, is spread over them.
    """
    marks = at_scores(quantiles, MARKS).clip(*bounds)
    below = (marks < actual[:, None]).sum(axis=1)
    reached = (marks <= actual[:, None]).sum(axis=1)
    edges = np.r_[0, _NOMINAL]
    low, high = edges[below][:, None], edges[reached][:, None]
    spread = ((_NOMINAL - low) / np.maximum(high - low, 1e-12)).clip(0, 1)
    return np.where(high > low, spread, np.arange(len(MARKS)) >= below[:, None]).mean(axis=0)


def calibrated(
    quantiles: Floats, levels: ArrayLike, shares: Floats, recency: Floats, width: float
) -> Floats:
    """Quantiles at `levels`, given each past day's `shares_below` and its weight.

    With no past, the bands are `width` times as wide as the model's.
    """
    seen = (recency @ shares + _PRIOR_DAYS * ndtr(MARKS / width)) / (recency.sum() + _PRIOR_DAYS)
    scores = np.interp(ndtri(levels), ndtri(seen.clip(1e-9, 1 - 1e-9)), MARKS)
    return at_scores(quantiles, scores)
