"""Find a farm's faulty readings, and wind forecasts that look like measurements."""

import numpy as np
import pandas as pd

from winnow.kinds.wind.capacity import capacity_mw
from winnow.kinds.wind.hub import hub_speed
from winnow.kinds.wind.storms import cut_out_ms
from winnow.schemas.durations import HOUR
from winnow.timeline.arrays import Mask, first_known
from winnow.timeline.history import History
from winnow.timeline.quality import STUCK_SECONDS, runs, stuck, unless_habitual

_IDLE, _FULL = 0.005, 0.9
"""Shares of capacity at which a healthy farm can rest for hours."""
_BLOWING_MS, _CALM_MS, _NEAR_CUT_OUT_MS = 7.5, 5, 3
_PLATEAUS = 3
_TOO_CLOSE, _FEWEST_HOURS = 0.5, 100
"""Hourly changes in output and in forecast wind correlate at 0.1 to 0.3; in measured wind, 0.7."""
_FAR_TOO_CLOSE, _FEWEST_STEPS = 0.85, 20
"""So close a match needs only a few readings to be beyond chance."""


def faults(history: History) -> dict[str, Mask]:
    """For each alert code, a mask of the faulty readings among `history.readings.final()`."""
    readings, step = history.readings.final(), history.grid.step
    share = readings.value / capacity_mw(history.series, readings.time)
    idle, full = share < _IDLE, share > _FULL
    level = np.where(idle, 0, readings.value)
    resting = stuck(level, step)
    if not resting.any():
        return {}
    measured = history.field("wind_speed").at(readings.time, history.as_of)
    speed = first_known(measured, hub_speed(history, readings.time + step // 2, history.as_of))
    run = runs(level)

    def for_hours(condition: Mask) -> Mask:
        return np.bincount(run, condition)[run] * step >= STUCK_SECONDS

    # A farm that its grid connection limits rests at that limit, again and again.
    at_its_top = resting & (share >= 0.99 * np.quantile(share, 0.999))
    if len(np.unique(run[at_its_top])) >= _PLATEAUS:
        full |= at_its_top
    stormy = speed >= cut_out_ms(history.series) - _NEAR_CUT_OUT_MS
    blowing, storm = for_hours((speed >= _BLOWING_MS) & ~stormy), np.bincount(run, stormy)[run] > 0
    flat, off = (
        unless_habitual(resting & rows, readings.time, history.grid, run) for rows in (~idle, idle)
    )
    return {
        "stuck_meter": flat & (~full | for_hours(speed < _CALM_MS)),
        "no_output_in_wind": off & blowing & ~storm,
    }


def looks_measured(history: History) -> list[str]:
    """The wind speeds and vendors' outputs whose changes from time to time match the farm's own."""
    readings = history.readings.final()
    names = [name for name in history.drivers if "wind_speed_" in name or name.endswith("_mw")]
    middle, hour = readings.time + history.grid.step // 2, readings.time // HOUR
    table = {name: history.driver_at(name, middle, history.as_of) for name in names}
    hourly = pd.DataFrame(table | {"": readings.value}).groupby(hour).mean()
    changes = hourly.diff()[np.diff(hourly.index, prepend=0) == 1]
    fits = changes.corr("spearman", min_periods=_FEWEST_HOURS)[""]
    steps = pd.DataFrame(table | {"": readings.value}).diff()
    step_fits = steps.corr("spearman", min_periods=_FEWEST_STEPS)[""]
    return [n for n in names if fits[n] >= _TOO_CLOSE or step_fits[n] >= _FAR_TOO_CLOSE]
