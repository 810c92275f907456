"""Find a solar plant's faulty readings. Night is no stuck meter, and output then is suspect."""

import numpy as np

from winnow.kinds.parts.capacity import capacity_mw
from winnow.kinds.parts.plants import IDLE, moving_with_output
from winnow.kinds.solar.place import is_night, place_of
from winnow.kinds.solar.plant import Plant
from winnow.kinds.solar.sun import solar_day
from winnow.schemas.durations import HOUR, MINUTE
from winnow.timeline.arrays import Floats, Ints, Mask, first_known
from winnow.timeline.history import History
from winnow.timeline.quality import runs, stuck, unless_habitual

_MORE_THAN_A_GLIMMER = 0.02
"""A share of capacity that neither twilight nor a meter's offset gives."""
_DEEP_NIGHT_DEGREES = 2
_A_WRONG_CLOCK, _AN_OUTAGE = 30 * MINUTE, 3 * HOUR
_SUNNY, _OVERCAST = 0.1, 0.3
"""Expected output at which a plant must run, and the share of a clear sky's that clouds leave."""
_HIGH_SUN = 0.3


def faults(history: History) -> dict[str, Mask]:
    """For each alert code, a mask of the faulty readings among `history.readings.final()`."""
    readings, step = history.readings.final(), history.grid.step
    starts, share = readings.time, readings.value / capacity_mw(history.series, readings.time)
    night, idle = is_night(history, starts, _DEEP_NIGHT_DEGREES), share < IDLE
    run = runs(level := np.where(idle, 0, readings.value))
    resting = stuck(level, step)
    # By day, a plant may rest for hours at what its inverters pass.
    clipped = (share >= 0.98 * share.max(initial=0)) & (np.bincount(run, night)[run] == 0)
    flat = unless_habitual(resting & ~idle & ~clipped, starts, history.grid, run)
    glowing = night & (share > _MORE_THAN_A_GLIMMER) & ~resting
    wrong_clock = _days_of(history, starts, glowing)
    return {
        "stuck_meter": flat,
        "output_at_night": wrong_clock,
        "no_output_in_sun": _outages(history, starts, idle & ~night & ~wrong_clock, run),
    }


def looks_measured(history: History) -> list[str]:
    """The radiation and vendors' outputs whose clouds pass just when the plant's own do."""
    names = [name for name in history.drivers if name.endswith(("_radiation", "_mw"))]
    sun = Plant.of(history).sun(history.readings.final().time)
    course = np.where(sun.height > _HIGH_SUN, sun.clear_sky.total, np.nan)
    return moving_with_output(history, names, course)


def _days_of(history: History, starts: Ints, glowing: Mask) -> Mask:
    """A lone spike is only itself. After more, none of that day's stamps can be trusted."""
    if not glowing.any():
        return glowing
    day = runs(solar_day(starts, place_of(history).longitude).astype(float))
    enough = max(2, _A_WRONG_CLOCK // history.grid.step)
    return glowing | (np.bincount(day, glowing)[day] >= enough)


def _outages(history: History, starts: Ints, resting: Mask, run: Ints) -> Mask:
    """Of the readings that are `resting` by day, those of a run that lasts through hours of sun."""

    def for_hours(condition: Mask | Floats) -> Mask:
        return np.bincount(run, condition)[run] * history.grid.step >= _AN_OUTAGE

    if not (suspects := resting & for_hours(resting)).any():
        return suspects
    plant, sunny = Plant.of(history), np.zeros(len(starts), bool)
    expected = plant.expected(starts[suspects], history.as_of)
    sunny[suspects] = first_known(expected, _OVERCAST * plant.clear(starts[suspects])) >= _SUNNY
    return suspects & for_hours(sunny)
