"""What a series would put out at its usual level, by the calendar and its two best drivers.

It is far cruder than the models. But it reads no recent output, so a new level cannot hide from it.
"""

import numpy as np
from pydantic import BaseModel

from winnow.kinds.registry import kind_of
from winnow.models.ridge import solve_ridge
from winnow.schemas.durations import DAY
from winnow.timeline.arrays import Floats, Ints
from winnow.timeline.calendars import weekday
from winnow.timeline.history import History
from winnow.timeline.track import Track

_KNOTS = (0.003, 0.1, 0.3, 0.5, 0.7, 0.85, 0.95, 0.997)
_MOST_DRIVERS, _MOST_ROWS = 2, 4000
_LEAST_GAIN = 0.15
"""The share of the variance that is left which a driver must explain."""
_LEAST_COVER = 0.7
_EXPECTED = "(expected)"
"""What the kind works out from the weather stands beside the drivers, under this name."""


class Curve(BaseModel):
    """A broken line."""

    x: list[float]
    y: list[float]

    def at(self, values: Floats) -> Floats:
        """Level beyond its ends."""
        return np.interp(values, self.x, self.y)


class Reference(BaseModel):
    """The sum of a figure for each hour of the week, or month, and a curve for each driver."""

    cells: list[float]
    curves: dict[str, Curve]
    least: float

    @classmethod
    def fit(cls, history: History, starts: Ints, values: Floats) -> "Reference":
        """From readings at one level, whose mean is above 0."""
        rows = np.random.default_rng(0).permutation(len(starts))[:_MOST_ROWS]
        starts, values = starts[rows], values[rows]
        cell, group, cells = _cells(history, starts)
        curves = _curves(history, starts, values, group)
        rest = values - sum(c.at(_driver(history, name, starts)) for name, c in curves.items())
        known = np.isfinite(rest)
        table = _shrunk_means(rest[known], cell[known], group[known], cells)
        return cls(cells=table.tolist(), curves=curves, least=0.02 * values.mean())

    def at(self, history: History, starts: Ints) -> Floats:
        """NaN where a driver is missing, or beyond what the reference has seen of it."""
        total = np.array(self.cells)[_cells(history, starts)[0]]
        for name, curve in self.curves.items():
            values = _driver(history, name, starts)
            margin = 0.03 * (curve.x[-1] - curve.x[0])
            seen = (values >= curve.x[0] - margin) & (values <= curve.x[-1] + margin)
            total += np.where(seen, curve.at(values), np.nan)
        return np.maximum(total, self.least)


def is_within_a_day(history: History) -> bool:
    """Whether the series has many readings a day, and not rounds, months or years."""
    return history.series.resolution is not None and not history.grid.months


def is_quick(history: History, track: Track) -> bool:
    """Whether an input is read for the very interval that is forecast, and not as last known."""
    return is_within_a_day(history) and track.spacing <= DAY


def _driver(history: History, name: str, starts: Ints) -> Floats:
    if name == _EXPECTED:
        expected = kind_of(history.series).quality.expected(history, starts)
        return np.full(len(starts), np.nan) if expected is None else expected
    return history.driver_at(name, starts + history.grid.step // 2, history.as_of)


def _cells(history: History, starts: Ints) -> tuple[Ints, Ints, int]:
    """Each start's cell and group of cells, and how many cells there are.

    The cells of one hour of the day are a group. A cell's group is its number modulo 24.
    """
    if is_within_a_day(history):
        wall = history.grid.wall(starts)
        hour = wall % DAY * 24 // DAY
        return 24 * weekday(wall // DAY) + hour, hour, 7 * 24
    month = history.grid.month(starts) % 12 * kind_of(history.series).quality.repeats_itself
    return month, month, 24


def _curves(history: History, starts: Ints, values: Floats, group: Ints) -> dict[str, Curve]:
    """The drivers are chosen one by one, each for what the earlier ones leave unexplained."""
    quick = [name for name, track in history.drivers.items() if is_quick(history, track)]
    drivers = {name: _driver(history, name, starts) for name in [*quick, _EXPECTED]}
    drivers = {n: x for n, x in drivers.items() if np.isfinite(x).mean() >= _LEAST_COVER}
    curves: dict[str, Curve] = {}
    while drivers and len(curves) < _MOST_DRIVERS:
        fits = {name: fit_curve(x, values, group) for name, x in drivers.items()}
        best = max(fits, key=lambda name: fits[name][1])
        if fits[best][1] < _LEAST_GAIN:
            break
        curves[best] = fits[best][0]
        values = values - curves[best].at(drivers.pop(best))
    return curves


def fit_curve(x: Floats, y: Floats, group: Ints) -> tuple[Curve, float]:
    """The best broken line, given a constant for each group, and the share that it explains."""
    known = np.isfinite(x + y)
    x, y, group = x[known], y[known], group[known]
    knots = np.unique(np.quantile(x, _KNOTS))
    table = np.array([*(np.interp(x, knots, tent) for tent in np.eye(len(knots))), y])
    count = np.maximum(np.bincount(group), 1)
    table -= np.array([np.bincount(group, row) / count for row in table])[:, group]
    tents, y = table[:-1], table[-1]
    heights = solve_ridge(tents @ tents.T, tents @ y, penalty=0.01)
    gain = 1 - (((y - heights @ tents) ** 2).sum() + 1e-12) / (y @ y + 1e-12)
    return Curve(x=knots.tolist(), y=heights.tolist()), float(gain)


def _shrunk_means(values: Floats, cell: Ints, group: Ints, cells: int) -> Floats:
    """Each cell's mean, drawn to its group's as far as chance could explain their difference."""
    in_group, in_cell = np.bincount(group, minlength=24), np.bincount(cell, minlength=cells)
    means = np.bincount(group, values, 24) / np.maximum(in_group, 1)
    means[in_group == 0] = values.mean()
    rest = values - means[group]
    own = np.bincount(cell, rest, cells) / np.maximum(in_cell, 1)
    noise = ((rest - own[cell]) ** 2).sum() / max(len(rest) - (in_cell > 0).sum(), 1)
    real = max(rest.var() - noise, 0.0)
    return means[np.arange(cells) % 24] + own * real * in_cell / (real * in_cell + noise + 1e-300)
