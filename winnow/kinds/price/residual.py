"""Residual load, found without knowing which driver is the load and which the wind.

It is the sum of the drivers that best explains how prices move from one day to the next. In a
market with load, wind and solar forecasts, that is about the first less the other two.
"""

import numpy as np
from numpy.typing import ArrayLike

from winnow.models.ridge import solve_ridge
from winnow.schemas.durations import DAY
from winnow.timeline.arrays import Floats, Ints
from winnow.timeline.history import History

_DAYS, _FEWEST_MOVES, _LEAST_COVER = 180, 48, 0.8
_SHRINKING = 0.02


def learn_weights(history: History) -> dict[str, float]:
    """Each driver's weight, by its name, the one that moves prices most first."""
    prices = history.readings.final()
    starts = prices.time[prices.time > prices.time.max(initial=0) - _DAYS * DAY]
    if len(starts) < _FEWEST_MOVES:
        return {}
    both = np.array([starts, starts - DAY])
    quick = [name for name, track in history.drivers.items() if track.spacing < DAY]
    moves = {
        name: -np.diff(history.driver_in(name, both, history.as_of), axis=0)[0] for name in quick
    }
    moves = {name: x for name, x in moves.items() if np.isfinite(x).mean() >= _LEAST_COVER}
    table = np.array([*moves.values(), -np.diff(prices.at(both, history.as_of), axis=0)[0]])
    table = table[:, np.isfinite(table).all(axis=0)]
    if not moves or table.shape[1] < _FEWEST_MOVES:
        return {}
    size = table[:-1].std(axis=1) + 1e-9
    x, y = (
        table[:-1] / size[:, None],
        np.arcsinh(table[-1] / (2 * np.median(abs(table[-1])) + 1e-9)),
    )
    effects = solve_ridge(x @ x.T, x @ y, _SHRINKING * len(y))
    weights, names = effects / size / (abs(effects / size).max() + 1e-300), list(moves)
    return {names[n]: float(weights[n]) for n in np.argsort(-abs(effects), kind="stable")}


def residual_load(history: History, starts: Ints, as_of: ArrayLike) -> Floats:
    """In about the unit of its weightiest driver; NaN where any of them is missing."""
    terms = [
        weight * history.driver_in(name, starts, as_of) for name, weight in history.site.items()
    ]
    return np.sum(terms, axis=0) if terms else np.full(starts.shape, np.nan)
