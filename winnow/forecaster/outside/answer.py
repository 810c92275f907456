"""Find the pretrained model's answer at a gate, unless what it was made from has changed since."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from winnow.forecaster.guard.forecasting import Guarded
from winnow.forecaster.inputs import input_names
from winnow.forecaster.state import State
from winnow.forecaster.state.outside import PretrainedForecast
from winnow.kinds.parts.pretraining import driver_tables
from winnow.kinds.registry import kind_of
from winnow.models.model import LEVELS
from winnow.models.samples import Samples
from winnow.schemas.durations import DAY, HOUR, MINUTE
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Ints, is_among
from winnow.timeline.history import History

_STALE_AFTER = 10 * MINUTE
_COMPARED, _STILL_COMING = 14 * DAY, 2 * HOUR
"""The newest readings are not compared, since parts of them may still be on their way."""
_SAME = 0.02
"""A new reading may move a new level, and so the readings that are restated to it, by this much."""


def unanswered(state: State, gates: Iterable[tuple[Series, int]]) -> list[tuple[Series, int]]:
    """Those series, each with its gate, for which an earlier step has not asked already."""
    return [(series, gate) for series, gate in gates if not _is_fresh(state, series, gate)]


def _is_fresh(state: State, series: Series, at: int) -> bool:
    """Whether the model was asked shortly before this time."""
    found = state.find(PretrainedForecast, series.name)
    return found is not None and 0 <= at - found.at <= _STALE_AFTER


def pretrained_quantiles(state: State, guarded: Guarded, rows: Samples) -> tuple[Floats, float]:
    """Its answer in multiples of each row's scale, with NaN for none, and its prior share."""
    history, quantiles = guarded.history, np.full((len(rows), len(LEVELS)), np.nan)
    found = state.find(PretrainedForecast, history.series.name)
    if not (found and _is_fresh(state, history.series, history.as_of) and _holds(found, guarded)):
        return quantiles, 0
    there = is_among(rows.start, found.start)
    quantiles[there] = found.quantiles[found.start.searchsorted(rows.start[there])]
    return quantiles * (unit_of(history, rows.start) / rows.scale)[:, None], found.prior_share


def made_from(guarded: Guarded, starts: Ints) -> dict[str, Any]:
    """The fields of a `PretrainedForecast` of these intervals that say what it had seen."""
    history, readings = guarded.history, guarded.history.readings.final()
    age = history.as_of - readings.time
    readings = readings.where(
        (age < _COMPARED) & (readings.time < readings.time[-1] - _STILL_COMING)
    )
    names = _names_read(guarded)
    return {
        "read_starts": readings.time,
        "readings": readings.value,
        "driver_names": names,
        "drivers": _drivers(history, names, starts),
    }


def unit_of(history: History, starts: Ints) -> Floats:
    """What the model's figures are multiples of: a plant's running capacity, or else 1."""
    capacity = kind_of(history.series).measure.capacity(history, starts)
    return np.ones(len(starts)) if capacity is None else np.maximum(capacity[1], 1e-9)


def _holds(found: PretrainedForecast, guarded: Guarded) -> bool:
    """A correction, a new run, a new level or a verdict of the guard each outdates it."""
    history, names = guarded.history, _names_read(guarded)
    if names != found.driver_names:
        return False
    readings = history.readings.at(found.read_starts, history.as_of)
    drivers = _drivers(history, names, found.start)
    same_readings = np.allclose(readings, found.readings, _SAME)
    return same_readings and np.allclose(drivers, found.drivers, equal_nan=True)


def _names_read(guarded: Guarded) -> list[str]:
    """Its drivers without its inputs, which a shared gate forecasts only after it was asked."""
    history = guarded.history
    return sorted(
        history.drivers.keys() - guarded.doubted - {*input_names(history.series).values()}
    )


def _drivers(history: History, names: list[str], starts: Ints) -> Floats:
    """(names, starts)."""
    return np.reshape(driver_tables(history, starts, names), (len(names), len(starts)))
