"""Weights for competing models, from how each mixture of them did out of sample."""

from functools import cache
from itertools import combinations_with_replacement

import numpy as np

from winnow.models.losses import pinball
from winnow.models.model import LEVELS
from winnow.timeline.arrays import Floats, Mask

_WEIGHT_STEPS = 4
_ODD_DECILES = slice(3, -3, 2)
_CONFIDENCE = 4.0
"""Log-odds that a mixture gains by saving one average day's loss."""
_AGAINST_NAIVE = 20.0
"""Log-odds against the naive forecast, before there is any record."""
_NEGLIGIBLE = 0.02


@cache
def mixtures(models: int) -> Floats:
    """Every blend whose weights are multiples of 0.25, (mixtures, models)."""
    picks = combinations_with_replacement(range(models), _WEIGHT_STEPS)
    return np.array([np.bincount(pick, minlength=models) for pick in picks]) / _WEIGHT_STEPS


def mixture_losses(quantiles: Floats, actual: Floats) -> Floats:
    """Each mixture's mean pinball loss over the odd deciles, (mixtures,); NaN if it lacks a model.

    `quantiles` is each model's forecast, (models, n, len(LEVELS)), and `actual` is (n,).
    """
    shares = mixtures(len(quantiles))
    absent = np.isnan(quantiles).any(axis=(1, 2))
    mixed = np.tensordot(shares, np.nan_to_num(quantiles[..., _ODD_DECILES]), axes=1)
    losses = pinball(actual, mixed, LEVELS[_ODD_DECILES]).mean(axis=1)
    return np.where(shares[:, absent].any(axis=1), np.nan, losses)


def weights(losses: Floats, recency: Floats, present: Mask) -> Floats:
    """Each model's weight, (models,): a mean of mixtures that favours those with low past loss.

    `losses` is (days, mixtures) and `recency` is each day's weight. Models that are not `present`
    get 0. Model 0 is the naive one.
    """
    possible = ~mixtures(len(present))[:, ~present].any(axis=1)
    shares, losses = mixtures(len(present))[possible], losses[:, possible]
    complete = np.isfinite(losses).all(axis=1)
    log_odds = -_AGAINST_NAIVE * shares[:, 0]
    if complete.any():
        total = recency[complete] @ losses[complete]
        log_odds -= _CONFIDENCE * total / (total.min() / recency[complete].sum() + 1e-12)
    average = np.exp(log_odds - log_odds.max()) @ shares
    average[average < _NEGLIGIBLE * average.sum()] = 0
    return average / average.sum()


def blend(quantiles: Floats, shares: Floats) -> Floats:
    """The mean of the models' quantiles (models, n, levels) by `shares` (models,), (n, levels)."""
    return np.tensordot(shares[shares > 0], quantiles[shares > 0], axes=1)
