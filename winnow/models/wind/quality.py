"""Which of a farm's readings say nothing of its wind."""

import numpy as np

from winnow.models.wind.capacity import capacity_mw
from winnow.models.wind.hub import hub_speed
from winnow.timeline.arrays import Mask, first_known
from winnow.timeline.history import History
from winnow.timeline.quality import STUCK_SECONDS, runs, stuck

_IDLE, _FULL = 0.005, 0.9
"""Shares of capacity at which a healthy farm can rest for hours."""
_BLOWING_MS, _CUT_OUT_MS, _CALM_MS = 7.5, 22, 5


def faults(history: History) -> dict[str, Mask]:
    """For each last version of a reading, by alert code."""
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

    blowing = for_hours((speed >= _BLOWING_MS) & (speed < _CUT_OUT_MS))
    storm = np.bincount(run, speed >= _CUT_OUT_MS)[run] > 0
    return {
        "stuck_meter": resting & ~idle & (~full | for_hours(speed < _CALM_MS)),
        "no_output_in_wind": resting & idle & blowing & ~storm,
    }
