"""What all power plants have in common: output under a capacity, which the grid may curtail."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from winnow.kinds.parts.capacity import capacity_mw, curtailed_to_mw, running_mw
from winnow.kinds.parts.measure import Power
from winnow.kinds.parts.quality import Quality
from winnow.models.samples import Targets
from winnow.schemas.durations import HOUR
from winnow.schemas.series import Objective, Series
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.timeline.history import History
from winnow.timeline.quality import OUTAGES
from winnow.timeline.track import Track

PLANT_SETTINGS = (
    "gate",
    "days_ahead",
    "intraday_hours",
    "retention",
    "money",
    "parts",
    "grid",
    "offer",
)
"""The optional ones. `capacity_mw` is required."""
IDLE = 0.005
"""Below this share of its capacity, a plant makes nothing."""
_OVERLOAD, _OWN_USE = 1.25, 0.1
_NOTHING_MW = 1e-9
_FEWEST_RUNNING = 0.25
"""With less of a plant than this, its output is too coarse a measure of the weather."""
_LARGEST_PART = 5
"""A turbine or an inverter may be this many times the size of the plant's average one."""
_TOO_CLOSE, _FEWEST_HOURS = 0.5, 100
"""Hourly changes in output and in a forecast correlate at 0.1 to 0.3; in a measurement, 0.7."""
_FAR_TOO_CLOSE, _FEWEST_STEPS = 0.85, 20
"""So close a match needs only a few readings to be beyond chance."""


def running_scale(history: History, starts: Ints) -> Floats:
    """The running capacity in MW, as something that a reading can be divided by."""
    return np.maximum(running_mw(history, starts), _NOTHING_MW)


def output_shares(history: History, starts: Ints, as_of: Ints | int) -> Floats:
    """The readings at `starts`, of any shape, as shares of the capacity that was running."""
    running = running_scale(history, starts.ravel()).reshape(starts.shape)
    return history.readings.at(starts, as_of) / running


@dataclass(frozen=True)
class PlantOutput(Power):
    """Power under a capacity, which the grid may curtail."""

    usual_objective: Objective = "rmse"
    bounds: tuple[float, float] = (0.0, 1.0)

    def objective(self, series: Series) -> Objective:
        return series.objective or ("money" if series.money else self.usual_objective)

    def capacity(self, history: History, starts: Ints) -> tuple[Floats, Floats]:
        return capacity_mw(history.series, starts), running_mw(history, starts)

    def extras(self, history: History, targets: Targets, value: Floats) -> dict[str, Floats]:
        return {"capped": np.minimum(value, curtailed_to_mw(history, targets.start))}


class PlantQuality(Quality):
    """Output cannot pass the capacity, and says nothing of the weather while it is held back."""

    def ceiling(self, series: Series, of_a_part: bool) -> float:
        share = _LARGEST_PART / (series.parts or 1) if of_a_part else np.inf
        return _largest_capacity(series) * min(_OVERLOAD, share)

    def refusal(self, series: Series, value: float) -> str:
        capacity = _largest_capacity(series)
        what = "too much for one part of" if value <= capacity * _OVERLOAD else "above"
        return (
            f"{value:g} MW is {what} {series.name}'s capacity of {capacity:g} MW. "
            'If the feed is in kW, set units = { power_mw = "kW" }, or divide it by 1000.'
        )

    def impossible(self, series: Series, values: Floats) -> Mask:
        return values < -_OWN_USE * _largest_capacity(series)

    def held_back(self, history: History, starts: Ints) -> Mask:
        flagged = np.zeros(len(starts), bool)
        if (history.facts.column("curtailed") > 0).any():
            flagged = history.field("curtailed").at(starts, history.as_of) > 0
        if not len(history.notices):
            return flagged
        installed = capacity_mw(history.series, starts)
        too_few = running_mw(history, starts) < _FEWEST_RUNNING * installed
        return flagged | too_few | np.isfinite(curtailed_to_mw(history, starts))

    def suspicions(self, history: History) -> Iterator[str]:
        # Against too large a capacity, all output is flagged as none.
        outages = (history.faults.get(code, Track.empty()) for code in OUTAGES)
        readings = Track.joined([history.readings, *outages])
        if len(readings.time):
            share = (readings.value / capacity_mw(history.series, readings.time)).max()
            if share < 0.02:
                yield (
                    f"Output is never above {share:.2%} of capacity. Check that capacity_mw is in "
                    "MW, and that `units` does not call MW kW."
                )


def moving_with_output(
    history: History, names: Iterable[str], usual_course: Floats | float = 1.0
) -> list[str]:
    """Those of these drivers whose changes match the plant's own too well to be forecasts.

    All are first divided by `usual_course`, which has a figure, or NaN, for each final reading.
    """
    readings = history.readings.final()
    middle, hour = readings.time + history.grid.step // 2, readings.time // HOUR
    drivers = {name: history.driver_at(name, middle, history.as_of) for name in names}
    table = pd.DataFrame(drivers | {"": readings.value}).div(usual_course, axis=0)
    hourly = table.groupby(hour).mean()
    changes = hourly.diff()[np.diff(hourly.index, prepend=0) == 1]
    fits = changes.corr("spearman", min_periods=_FEWEST_HOURS)[""]
    step_fits = table.diff().corr("spearman", min_periods=_FEWEST_STEPS)[""]
    return [n for n in drivers if fits[n] >= _TOO_CLOSE or step_fits[n] >= _FAR_TOO_CLOSE]


def _largest_capacity(series: Series) -> float:
    """The largest, since a plant often runs its new parts before their official date."""
    assert series.capacity_mw is not None
    return max(series.capacity_mw.values())
