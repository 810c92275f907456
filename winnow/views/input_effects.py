"""How far each input moves a forecast from the usual.

To ask the models would take one more forecast for each input. So this is an estimate: a curve for
each of a few inputs, fitted to the readings of the weeks before the forecast.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from winnow.forecaster.guard.reference import Curve, fit_curve, is_quick
from winnow.forecaster.guard.warnings import without_components
from winnow.schemas.durations import DAY
from winnow.timeline.arrays import Floats, Ints, mean_known, or_zero
from winnow.timeline.history import History
from winnow.views.usual import Usual

DAYS_FITTED = 56
DAY_OFF, LATEST = "(day off)", "(latest readings)"
"""These stand beside the drivers."""
_MOST_ROWS, _FEWEST_DAYS, _MOST_INPUTS, _MOST_TRIED = 1500, 7, 4, 24
_LEAST_GAIN = 0.1
"""The share of the variance that is left which an input must explain."""
_LEAST_COVER, _SWEEPS = 0.7, 3


class Effect(NamedTuple):
    """Means over a forecast's intervals."""

    name: str
    now: float
    """The input, in its own unit."""
    usual: float
    move: float
    """What that difference adds to the forecast, in the series' unit."""


def input_effects(history: History, starts: Ints, usual: Usual) -> list[Effect]:
    """`history` is as the forecast knew it."""
    grid, readings = history.grid, history.readings.final()
    readings = readings.where(readings.time >= history.as_of - DAYS_FITTED * DAY)
    if len(np.unique(grid.day(readings.time))) < _FEWEST_DAYS:
        return []
    rows = np.random.default_rng(0).permutation(len(readings.time))[:_MOST_ROWS]
    times, inputs = readings.time[rows], _inputs(history, starts)
    ahead = {name: read(starts) for name, read in inputs.items()}
    past = {name: read(times) for name, read in inputs.items() if _is_there(ahead[name])}
    past = {name: x for name, x in past.items() if _is_there(x) and np.nanstd(x) > 0}
    effects = []
    for name, curve in _curves(past, readings.value[rows], grid.slot(times)).items():
        now, earlier = ahead[name], inputs[name](usual.times.ravel()).reshape(usual.times.shape)
        move = mean_known(curve.at(now) - usual.mean_of(curve.at(earlier)))
        means = mean_known(now), mean_known(usual.mean_of(earlier)), move
        if np.isfinite(means).all():
            effects.append(Effect(name, *map(float, means)))
    return effects


def _is_there(values: Floats) -> bool:
    return bool(np.isfinite(values).mean() >= _LEAST_COVER)


def _inputs(history: History, starts: Ints) -> dict[str, Callable[[Ints], Floats]]:
    """How to read each input for some intervals."""
    grid, readings = history.grid, history.readings.final()
    days, day = np.unique(grid.day(readings.time), return_inverse=True)
    count = np.bincount(day)
    is_whole = count >= np.median(count) - 1
    days, means = days[is_whole], (np.bincount(day, readings.value) / count)[is_whole]
    lag = grid.day(starts[0]) - days[-1]

    def latest(times: Ints) -> Floats:
        """The mean of the last whole day that a forecast for these times would have known."""
        return np.interp(grid.day(times) - lag, days, means, left=np.nan)

    def day_off(times: Ints) -> Floats:
        return history.calendar.is_day_off(grid.day(times)).astype(float)

    quick = [name for name, track in history.drivers.items() if is_quick(history, track)]
    drivers = {
        name: partial(history.driver_in, name, as_of=history.as_of)
        for name in without_components(quick)[:_MOST_TRIED]
    }
    # The weather knows no weekend, though a few weeks of it may seem to.
    habits = {DAY_OFF: day_off, LATEST: latest} if history.series.capacity_mw is None else {}
    return {**drivers, **habits}


def _curves(inputs: dict[str, Floats], values: Floats, slot: Ints) -> dict[str, Curve]:
    """Inputs are chosen one by one. Each curve is then refitted to what the others leave."""
    curves: dict[str, Curve] = {}

    def left_for(name: str) -> Floats:
        return values - sum(_centred(c.at(inputs[n])) for n, c in curves.items() if n != name)

    while len(curves) < min(_MOST_INPUTS, len(inputs)):
        rest = left_for("")
        fits = {name: fit_curve(x, rest, slot) for name, x in inputs.items() if name not in curves}
        best = max(fits, key=lambda name: fits[name][1])
        if fits[best][1] < _LEAST_GAIN:
            break
        curves[best] = fits[best][0]
    for name in list(curves) * _SWEEPS:
        curves[name] = fit_curve(inputs[name], left_for(name), slot)[0]
    return curves


def _centred(values: Floats) -> Floats:
    return or_zero(values - mean_known(values))
