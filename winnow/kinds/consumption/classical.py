"""Classical methods on tables of figures, with a row for each series, oldest figure first."""

import numpy as np

from winnow.models.rowwise import times
from winnow.timeline.arrays import Floats, Mask, mean_known

CHI_SQUARE_LIMIT = 3.84
"""The 95% point for one degree of freedom, which is a month about a fifth away from μ."""


def outlying(months: Floats, usual: Floats) -> Mask:
    """Which of `months` (series, months) are outliers: χ² = (x − μ)² / μ is over its limit.

    `usual` is each one's μ. χ² depends on the unit, so both are first scaled to a μ of 100.
    """
    return (100 * months / usual - 100) ** 2 / 100 > CHI_SQUARE_LIMIT


def usual_for_season(months: Floats) -> Floats:
    """What each of `months` (series, whole years of months) would be in an ordinary year.

    That is its year's level times its month's share. Both are medians, by Tukey's median polish,
    so that an outlier moves neither.
    """
    years = months.reshape(len(months), -1, 12)
    level = np.median(years / np.median(years, axis=1, keepdims=True), axis=2, keepdims=True)
    return (level * np.median(years / level, axis=1, keepdims=True)).reshape(months.shape)


def mended(months: Floats, bad: Mask) -> Floats:
    """`months` (series, months) with each `bad` one replaced by the mean of its sound neighbours.

    Those are the months beside it, and the same month a year before and after.
    """
    padded = np.pad(np.where(bad, np.nan, months), ((0, 0), (12, 12)), constant_values=np.nan)
    neighbours = [np.roll(padded, shift, axis=1)[:, 12:-12] for shift in (-12, -1, 1, 12)]
    mean = mean_known(np.array(neighbours), axis=0)
    return np.where(bad & np.isfinite(mean), mean, months)


def polynomial_years(years: Floats, degree: int) -> Floats:
    """Smooth each year of `years` (..., 12) into its least-squares polynomial."""
    powers = np.vander(np.linspace(-1, 1, 12), degree + 1)
    return times(years, powers @ np.linalg.pinv(powers))


def linear_smoothing(values: Floats, alpha: float, ahead: int = 1) -> Floats:
    """Brown's double exponential smoothing: the value `ahead` steps after `values` (..., time)."""
    once = twice = values[..., 0]
    for value in np.moveaxis(values, -1, 0)[1:]:
        once = alpha * value + (1 - alpha) * once
        twice = alpha * once + (1 - alpha) * twice
    return 2 * once - twice + alpha / (1 - alpha) * (once - twice) * ahead


def grey(values: Floats) -> Floats:
    """The value after `values` (..., time), by the grey model GM(1,1).

    It fits x(k) + a·z(k) = b, where z is the mean of two successive running totals.
    """
    totals = values.cumsum(axis=-1)
    z, x = (totals[..., 1:] + totals[..., :-1]) / 2, values[..., 1:]
    away = z - z.mean(axis=-1, keepdims=True)
    a = -(away * x).sum(axis=-1) / ((away**2).sum(axis=-1) + 1e-12)
    b = x.mean(axis=-1) + a * z.mean(axis=-1)
    a = np.where(abs(a) < 1e-9, 1e-9, a)
    return (b - a * values[..., 0]) * np.expm1(a) / a * np.exp(-a * values.shape[-1])


def holt_winters(values: Floats, level: float, trend: float, season: float) -> Floats:
    """The next twelve months, (series, 12), by additive Holt-Winters with a damped trend.

    `values` is (series, months), with two years or more. The three smoothing rates are from 0 to 1.
    """
    damping, first = 0.9, values[:, :24].reshape(len(values), -1, 12)
    seasons = (first - first.mean(axis=2, keepdims=True)).mean(axis=1)
    now, slope = first[:, 0].mean(axis=1), np.zeros(len(values))
    for month, value in enumerate(values.T):
        error = value - now - damping * slope - seasons[:, month % 12]
        now, slope = now + damping * slope + level * error, damping * slope + trend * error
        seasons[:, month % 12] += season * error
    ahead = np.cumsum(damping ** np.arange(1, 13))
    return now[:, None] + slope[:, None] * ahead + np.roll(seasons, -values.shape[1], axis=1)
