"""One regression for a whole pool, which learns how much of each pattern lasts."""

import numpy as np

from winnow.kinds.consumption.features import YEARS, known_months, months_ahead, past_months
from winnow.kinds.consumption.structural import structural_forecast
from winnow.kinds.periods import fading_mean, logs, robust_ridge
from winnow.models.ratio import Monthly
from winnow.models.samples import Samples
from winnow.timeline.arrays import Arrays, Floats

_TREND_KEPT, _LEVEL_HALF_LIFE, _SEASON_HALF_LIFE = 0.7, 6, 4
_STRUCTURAL_SHARE, _POOL_GROWTH_KEPT = 0.8, 0.7
_PENALTY_PER_ROW = {"own": 1e-2, "calendar": 2e-5, "indicator": 5e-2}
"""A pool shares its weather and its economy, so more rows are not more evidence."""


class PooledRegression(Monthly):
    """Two forecasts of level, trend and season, mixed in fixed shares and then corrected.

    One is the structural model's, and the other is made of fading means. The regression corrects
    them by the calendar, the indicators and the series' recent departures.
    """

    name = "pooled"

    @classmethod
    def _learn(cls, samples: Samples, y: Floats, seed: int) -> Arrays:
        arrays: Arrays = {"growth": np.array([_POOL_GROWTH_KEPT * _pool_growth(samples)])}
        (plain, x), ahead = _design(samples, arrays), months_ahead(samples)
        families = [name.partition(".")[0] for name in _outside_features(samples)]
        penalty = np.array(
            [_PENALTY_PER_ROW[f] for f in ["own"] * (x.shape[1] - len(families)) + families]
        )
        # Each horizon learns from its neighbours too.
        near = [np.flatnonzero(abs(ahead - n) <= min(n, 2)) for n in range(12)]
        rows = [own if len(own) else np.arange(len(y)) for own in near]
        return arrays | {
            "slopes": np.array(
                [robust_ridge(x[r], (y - plain)[r], penalty * (len(r) + 100)) for r in rows]
            )
        }

    @classmethod
    def _point(cls, samples: Samples, arrays: Arrays) -> Floats:
        plain, x = _design(samples, arrays)
        return plain + (x * arrays["slopes"][months_ahead(samples)]).sum(axis=1)


def _outside_features(samples: Samples) -> list[str]:
    """The names of the calendar and indicator features that the regression takes as they are."""
    given = [name for name in samples.names if name.startswith(("calendar.", "indicator."))]
    return [name for name in given if not name.startswith("calendar.days")]


def _pool_growth(samples: Samples) -> float:
    """The median yearly growth of a month, in logarithms, in the years before the newest target."""
    past = logs(known_months(samples.take(samples.day == samples.day.max()))[0])
    growth = (past[:, :-12] - past[:, 12:]).ravel()
    return float(np.median(growth[np.isfinite(growth)])) if np.isfinite(growth).any() else 0.0


def _design(samples: Samples, arrays: Arrays) -> tuple[Floats, Floats]:
    """The logarithm of the plain forecast, (n,), and columns that may correct it, (n, columns)."""
    (past, row), ahead = past_months(samples), months_ahead(samples)
    years = np.log(past).reshape(-1, YEARS, 12)
    means = years.mean(axis=2)
    trend = fading_mean(np.diff(means)[:, ::-1], 3)
    shapes = years - means[:, :, None] - trend[:, None, None] * (np.arange(12) - 5.5) / 12
    by_month = shapes[:, ::-1].transpose(0, 2, 1)
    season = fading_mean(by_month, _SEASON_HALF_LIFE)
    drift = _TREND_KEPT * trend[:, None] * np.arange(1 - 12 * YEARS, 13) / 12
    levels = (np.log(past) - np.tile(season, YEARS) - drift[:, :-12])[:, ::-1]
    level = fading_mean(levels[:, :36], _LEVEL_HALF_LIFE)
    # A hot summer says little of the next, so steady months are the better guide to the level.
    steady = 1 / (by_month.var(axis=2) + 1e-4)[:, ::-1]
    by_steady = (levels[:, :12] * steady).sum(axis=1) / steady.sum(axis=1)
    others = np.array([fading_mean(levels, 1), fading_mean(levels, 18), by_steady]) - level
    seasons = np.array([fading_mean(by_month, 1), np.median(by_month, axis=2)]) - season
    x = np.c_[
        others.T[row],
        trend[row],
        seasons[:, row, ahead].T,
        np.nan_to_num(samples.with_features(_outside_features(samples)).x).clip(-0.7, 0.7),
    ]
    plain = (level[:, None] + drift[:, -12:] + season)[row, ahead]
    if "growth" in arrays:  # A stored fit without it has slopes for the fading means alone.
        known = np.isfinite(known_months(samples)[0])
        structural = structural_forecast(np.log(past)[:, ::-1], known, arrays["growth"][0])
        # It takes a festival that moves for stray figures, which the calendar cannot then correct.
        ordinary = np.nan_to_num(samples["calendar.spring_festival"]) == 0
        plain += _STRUCTURAL_SHARE * ordinary * (structural[row, ahead] - plain)
    return plain + np.nan_to_num(samples["calendar.days"]), x
