"""Weights for competing models, from how each mixture of them did out of sample."""

from functools import cache
from itertools import combinations_with_replacement

import numpy as np
from scipy.special import gammaln

from winnow.models.model import LEVELS
from winnow.timeline.arrays import Floats, Mask, or_zero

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


def prior_of(odds: Floats) -> Floats:
    """Each mixture's log-odds, (mixtures,), such that with no record the weights follow `odds`.

    `odds` is (models,), all above 0. Each quarter of a mixture is drawn apart, by those odds.
    """
    quarters = mixtures(len(odds)) * _WEIGHT_STEPS
    return quarters @ np.log(odds) - gammaln(quarters + 1).sum(axis=1)


def mixture_losses(quantiles: Floats, actual: Floats) -> Floats:
    """Each mixture's pinball loss over the odd deciles, (n, mixtures); NaN if it lacks a model.

    `quantiles` is each model's forecast, (models, n, len(LEVELS)), and `actual` is (n,).
    """
    shares, levels = mixtures(len(quantiles)), LEVELS[_ODD_DECILES]
    # As the shares add up to 1, a mixture's miss is the same mixture of the models' misses.
    misses = or_zero(actual[:, None] - quantiles[..., _ODD_DECILES]).transpose(2, 1, 0)
    above = np.minimum(misses @ shares.T, 0).sum(axis=0)
    losses = (np.tensordot(levels, misses, axes=1) @ shares.T - above) / len(levels)
    return np.where(np.isnan(quantiles).any(axis=2).T @ shares.T > 0, np.nan, losses)


def weights(losses: Floats, recency: Floats, present: Mask, prior: Floats | None = None) -> Floats:
    """Each model's weight, (models,): a mean of mixtures that favours those with low past loss.

    `losses` is (days, mixtures) and `recency` is each day's weight. Models that are not `present`
    get 0. `prior` is each mixture's log-odds before any record, (mixtures,). By default it is
    against model 0, the naive one.
    """
    if present.sum() == 1:
        return present.astype(float)
    possible = ~mixtures(len(present))[:, ~present].any(axis=1)
    shares, losses = mixtures(len(present))[possible], losses.compress(possible, axis=1)
    complete = np.isfinite(losses.sum(axis=1))
    log_odds = -_AGAINST_NAIVE * shares[:, 0] if prior is None else prior[possible]
    if complete.any():
        total = recency[complete] @ losses[complete]
        log_odds -= _CONFIDENCE * total / (total.min() / recency[complete].sum() + 1e-12)
    average = np.exp(log_odds - log_odds.max()) @ shares
    average[average < _NEGLIGIBLE * average.sum()] = 0
    return average / average.sum()


def blend(quantiles: Floats, shares: Floats) -> Floats:
    """The mean of the models' quantiles (models, n, levels) by `shares` (models,), (n, levels)."""
    return (shares[shares > 0, None, None] * quantiles[shares > 0]).sum(axis=0)
