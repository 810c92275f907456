"""Harvey's basic structural model: a wandering level, slope and season, under passing noise.

How fast each part wanders cannot be told from six years. So no one speed is picked: the forecasts
under several are averaged, each by how likely it makes the series' own past.
"""

from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from winnow.kinds.consumption.features import MONTHS
from winnow.models.rowwise import times
from winnow.timeline.arrays import Floats, Mask


class Speeds(NamedTuple):
    """How fast the parts change. Variances are multiples of the noise's."""

    level: float
    """The variance of the level's step from month to month."""
    slope: float
    """The variance of the growth in a month, which changes only over many years."""
    season: float
    """The variance of a month's seasonal step from year to year."""
    noise_kept: float
    """The correlation of one month's noise with the next one's, since weather comes in spells."""


_SPEEDS = [
    Speeds(*each)
    for each in product((0.003, 0.04, 0.5), (1e-5, 5e-4, 0.02), (0.03, 0.3), (0.3, 0.6))
]
_MIDDLING = Speeds(0.1, 0.005, 0.1, 0.4)
_SLOPE_KEPT = 0.999
_UNKNOWN = 100.0
"""The variance of the level and the season before any figure: so large that only figures count."""
_STRAY = 3.0
"""A figure may lie this many median misses from where the other figures put it."""
_MOST_STRAYS = 4


def structural_forecast(past: Floats, known: Mask, growth: float) -> Floats:
    """The logarithms of the next twelve months, (series, 12).

    Args:
        past: Logarithms, newest first, (series, MONTHS), with a guess in each gap.
        known: Which of them are figures and not guesses.
        growth: The yearly growth to expect of a series, until its own past shows another.
    """
    drift = growth * _times_of_months() / 12
    # A series begins at its oldest figure, and whatever stands before that is left out.
    begun = np.logical_or.accumulate(known[:, ::-1], axis=1)[:, ::-1] | (np.arange(MONTHS) < 12)
    past = _tamed(past - drift[:MONTHS], known, begun)
    forecasts, log_odds = zip(*(conditioned(past, begun, one) for one in _SPEEDS), strict=True)
    chances = np.exp(log_odds - np.max(log_odds, axis=0))
    total = sum(chance[:, None] * one for chance, one in zip(chances, forecasts, strict=True))
    return total / np.asarray(sum(chances))[:, None] + drift[MONTHS:]


def conditioned(past: Floats, begun: Mask, speeds: Speeds) -> tuple[Floats, Floats]:
    """The expected next twelve months, (series, 12), and the past's log-likelihood, (series,).

    `past` is newest first, (series, MONTHS). Of each row, only the leading part `begun` counts.
    """
    whitening, ahead = _factors(speeds)
    surprises = times(past, whitening.T) * begun
    # The noise's size is fitted, and twelve figures go to finding the level and the season.
    spare = begun.sum(axis=1) - 12
    misfit = spare * np.log((surprises**2).sum(axis=1) + 1e-12) / 2
    return times(surprises, ahead), (np.log(whitening.diagonal()) * begun).sum(axis=1) - misfit


def covariance(speeds: Speeds) -> Floats:
    """Among the MONTHS past months, newest first, and then the next twelve."""
    time = _times_of_months() + MONTHS
    apart, shared = abs(time[:, None] - time), np.minimum(time[:, None], time)
    same_month = apart % 12 == 0
    # Neighbouring months shift together, and a season's twelve shifts add up to nothing.
    alike = 0.3 * same_month + 0.7 * np.exp(-8 * np.sin(np.pi * apart / 12) ** 2)
    up_to = 1.0 * (time[:, None] >= time)
    return (
        _UNKNOWN * (10 + same_month)
        + speeds.level * shared
        + speeds.slope * up_to @ _SLOPE_KEPT**apart @ up_to.T
        + speeds.season * (alike - alike.mean()) * shared / 12
        + speeds.noise_kept**apart
    )


def _tamed(past: Floats, known: Mask, begun: Mask) -> Floats:
    """`past` with its stray figures and its guesses drawn to where the other months put them."""
    whitening, _ = _factors(_MIDDLING)
    precision = np.maximum(times(1.0 * begun, whitening**2), 1e-12)

    def misses_of(values: Floats) -> Floats:
        return times(times(values, whitening.T) * begun, whitening) / precision

    tamed, middle = past, known.sum(axis=1, keepdims=True) // 2
    # One at a time, since a stray makes its neighbours seem to stray the other way.
    for _ in range(_MOST_STRAYS):
        misses = misses_of(tamed) * known
        sizes = np.sort(np.where(known, abs(misses), np.inf), axis=1)
        allowed = _STRAY * np.take_along_axis(sizes, middle, axis=1)
        excess = misses - misses.clip(-allowed, allowed)
        worst = (excess**2 * precision).argmax(axis=1, keepdims=True)
        tamed = tamed - excess * (np.arange(MONTHS) == worst)
    # With only two of a month, there is no telling which of them strayed.
    return np.where(begun[:, 35:36], tamed - misses_of(tamed) * ~known, past)


@cache
def _factors(speeds: Speeds) -> tuple[Floats, Floats]:
    """What turns a past into independent surprises, and those into the next twelve months.

    The first is triangular and the past is newest first, so it serves a past of any length.
    """
    whole = covariance(speeds)
    whitening = np.tril(np.linalg.inv(np.linalg.cholesky(whole[:MONTHS, :MONTHS])))
    return whitening, whitening @ whole[:MONTHS, MONTHS:]


def _times_of_months() -> Floats:
    """In months after the newest figure: the past ones, newest first, and the next twelve."""
    return np.r_[0:-MONTHS:-1, 1:13].astype(float)
