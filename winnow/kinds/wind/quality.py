"""Find a farm's faulty readings."""

import numpy as np

from winnow.kinds.parts.capacity import capacity_mw
from winnow.kinds.parts.plants import IDLE
from winnow.kinds.wind.hub import hub_speed
from winnow.kinds.wind.storms import cut_out_ms
from winnow.timeline.arrays import Mask, first_known
from winnow.timeline.history import History
from winnow.timeline.quality import STUCK_SECONDS, runs, stuck, unless_habitual

_FULL = 0.9
"""Above this share of its capacity, a healthy farm can rest for hours."""
_BLOWING_MS, _CALM_MS, _NEAR_CUT_OUT_MS = 7.5, 5, 3
_PLATEAUS = 3


def faults(history: History) -> dict[str, Mask]:
    """For each alert code, a mask of the faulty readings among `history.readings.final()`."""
    readings, step = history.readings.final(), history.grid.step
    share = readings.value / capacity_mw(history.series, readings.time)
    idle, full = share < IDLE, share > _FULL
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
