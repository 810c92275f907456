"""Smoothing, corrected by two forests through the economic indicators."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from winnow.kinds.consumption import classical
from winnow.kinds.consumption.features import months_ahead, past_months
from winnow.models.forest import SearchedForest
from winnow.models.model import MEDIAN
from winnow.models.ratio import FlexibleRatioModel, Monthly
from winnow.models.samples import LABEL, Samples
from winnow.timeline.arrays import Arrays, Floats, Mask
from winnow.timeline.grid import Grid

_YEARS, _DEGREE, _ALPHA = 4, 8, 0.4
_LEAST_CORRELATION, _MOST_INDICATORS = 0.1, 6
_MOST_ROWS = 5000


class _Forest(SearchedForest):
    trees = 25
    fewest_in_a_leaf = 20


class SmoothingAndForests(Monthly, FlexibleRatioModel):
    """Outliers are mended, each year becomes a polynomial, and smoothing gives a first forecast.

    One forest foresees each screened indicator from that, and a second corrects the forecast by
    them. Both work on ratios, since a forest cannot follow a trend.
    """

    name = "smoothing_forests"

    @classmethod
    def _learn(cls, samples: Samples, y: Floats, seed: int) -> Arrays:
        arrays: Arrays = {"by_season": np.array([True])}
        first = _first_forecast(samples, arrays)
        rows = np.random.default_rng(seed).permutation(len(y))[:_MOST_ROWS]
        samples, first, y = samples.take(rows), first[rows], y[rows]
        growth = y - np.log(_last_year(samples))
        names = [name for name in samples.names if name.startswith(LABEL)]
        strength = {name: abs(_pearson(samples[name], growth)) for name in names}
        kept = sorted(
            (n for n in names if strength[n] >= _LEAST_CORRELATION), key=lambda n: -strength[n]
        )
        kept = kept[:_MOST_INDICATORS]
        arrays["kept"] = np.array([samples.names.index(name) for name in kept], np.int64)
        for number, name in enumerate(kept):
            table = replace(_for_indicator(samples, first, name), target=samples[name])
            forest = _Forest.fit(table.take(np.isfinite(table.target)), seed)
            arrays |= {f"{number}/{part}": values for part, values in forest.items()}
        table = replace(_for_correction(samples, first, arrays), target=y - first)
        return arrays | {f"last/{part}": v for part, v in _Forest.fit(table, seed).items()}

    @classmethod
    def _point(cls, samples: Samples, arrays: Arrays) -> Floats:
        first = _first_forecast(samples, arrays)
        return first + _median(arrays, "last", _for_correction(samples, first, arrays))

    def screened(self, features: Sequence[str]) -> list[str]:
        return [features[column].removeprefix(LABEL) for column in self.arrays["kept"]]

    def explained(self, samples: Samples) -> dict[str, Any]:
        first = _first_forecast(samples, self.arrays)
        forecasts = np.exp([first, self._point(samples, self.arrays)])
        before, after = (forecasts * samples.scale).round(3).tolist()
        recent = past_months(samples)[0][:1, -12 * _YEARS :]
        back = [
            n
            for n in np.flatnonzero(_outlying(recent, self.arrays)[0, ::-1])
            if np.isfinite(samples[f"past.{n}"][0])
        ]
        last = Grid.of(samples.series).month(samples.start[0]) - 1
        months = [str(np.datetime64(int(last - n), "M")) for n in reversed(back)]
        return {"before_correction": before, "after_correction": after, "outlier_months": months}


def _outlying(months: Floats, arrays: Arrays) -> Mask:
    """Which of `months` (series, months) lie far from what is usual for their season."""
    if "by_season" in arrays:
        return classical.outlying(months, classical.usual_for_season(months))
    # A stored fit without it has forests that put back the peaks which the mean took for outliers.
    return classical.outlying(months, months.mean(axis=1, keepdims=True))


def _first_forecast(samples: Samples, arrays: Arrays) -> Floats:
    """The logarithm of each row's forecast by smoothing alone, (n,)."""
    past, row = past_months(samples)
    months = past[:, -12 * _YEARS :]
    years = classical.mended(months, _outlying(months, arrays)).reshape(-1, _YEARS, 12)
    by_month = classical.polynomial_years(years, _DEGREE).transpose(0, 2, 1)
    forecast = classical.linear_smoothing(by_month, _ALPHA)[row, months_ahead(samples)]
    return np.log(np.maximum(forecast, 0.02))


def _last_year(samples: Samples) -> Floats:
    """The figure of the same month a year before each row's, (n,)."""
    past, row = past_months(samples)
    return past[row, months_ahead(samples) - 12]


def _pearson(x: Floats, y: Floats) -> float:
    """The correlation over the rows where `x` is known; 0 where it cannot be told."""
    x, y = x[np.isfinite(x)], y[np.isfinite(x)]
    return float(np.corrcoef(x, y)[0, 1]) if len(x) > 2 and np.ptp(x) and np.ptp(y) else 0.0


def _table(samples: Samples, first: Floats, *more: Floats) -> Samples:
    """Rows for a forest: the first forecast, its growth on last year, the horizon, and `more`."""
    x = np.nan_to_num(np.c_[first, first - np.log(_last_year(samples)), samples["ahead"], *more])
    return replace(samples, x=x, names=("",) * x.shape[1], member=0 * samples.member)


def _for_indicator(samples: Samples, first: Floats, label: str) -> Samples:
    """Rows for the forest that forecasts one indicator's growth."""
    return _table(samples, first, samples[label.replace(LABEL, "indicator.", 1)])


def _for_correction(samples: Samples, first: Floats, arrays: Arrays) -> Samples:
    """Rows for the forest that corrects the first forecast, given the forecast indicators."""
    foreseen = [
        _median(arrays, str(number), _for_indicator(samples, first, samples.names[column]))
        for number, column in enumerate(arrays["kept"])
    ]
    return _table(samples, first, samples["calendar.spring_festival"], *foreseen)


def _median(arrays: Arrays, forest: str, table: Samples) -> Floats:
    """The median forecast, (n,), of the forest whose arrays are stored under `forest/`."""
    own = {k.partition("/")[2]: v for k, v in arrays.items() if k.startswith(f"{forest}/")}
    return _Forest(own).predict(table)[:, MEDIAN]
