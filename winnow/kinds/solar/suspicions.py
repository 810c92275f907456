"""Signs that a solar plant's feeds are on another clock, or at another place, than it is set to."""

from collections.abc import Iterator

import numpy as np

from winnow.kinds.parts.plants import output_shares
from winnow.kinds.parts.quality import CLOCK_CURE, shows_its_clock
from winnow.kinds.solar.place import daylight_hours, lit_by_output, lit_by_radiation, lit_place
from winnow.kinds.solar.plant import Plant, radiation_sources
from winnow.kinds.solar.sun import solar_day
from winnow.schemas.durations import DAY, HOUR
from winnow.timeline.arrays import Ints
from winnow.timeline.history import History
from winnow.timeline.track import Track

_WRONG_HOURS = 0.7
"""Stamps at an interval's end, and hills to one side, shift a plant's day by less."""
_FEWEST_DAYS_OF_A_MONTH = 7
_LONGEST_DAY_HOURS, _WRONG_DAY_HOURS = 22, 2.5
_FAINT = 0.25
_BRIGHTEST_DAYS = (0.5, 1.5)
"""Between these shares of a clear sky's light lie the brightest hours of any real week."""


def wrong_clock(history: History) -> Iterator[str]:
    """Output or radiation whose noon is not the sun's. Without coordinates, they are compared."""
    output, light = _lit_by_any_output(history), lit_by_radiation(history)
    if (longitude := history.series.longitude) is not None:
        cure = f"{CLOCK_CURE} Or check `longitude`, which is negative west of Greenwich."
        yield from _shift(history, "Output", output, "the sun", longitude, cure)
        yield from _shift(history, "Radiation", light, "the sun", longitude, cure)
    elif place := lit_place(light):
        yield from _shift(history, "Output", output, "the radiation", place.longitude, CLOCK_CURE)


def wrong_site(history: History) -> Iterator[str]:
    """Days of another length than its latitude has, or output far below its capacity."""
    plant, lit, starts = Plant.of(history), _lit_by_any_output(history), history.readings.time
    if history.series.latitude is not None and shows_its_clock(history) and len(lit):
        _, first, count = np.unique(solar_day(lit, plant.place.longitude), True, return_counts=True)
        longer = count * history.grid.step / HOUR - daylight_hours(plant.place.latitude, lit[first])
        if np.quantile(longer, 0.75) > _WRONG_DAY_HOURS or longer.max() < -_WRONG_DAY_HOURS:
            yield "Its days are not as long as at its `latitude`, which is negative in the south."
    if shows_its_clock(history):
        best = output_shares(history, starts, history.as_of).max()
        if best < _FAINT * (clear := plant.clear(starts).max()):
            yield (
                f"Output is never above {best:.0%} of capacity, where a clear sky gives "
                f"{clear:.0%}. Check `capacity_mw`."
            )


def odd_radiation(history: History) -> Iterator[str]:
    """No radiation at all, or radiation that is in another unit."""
    if not len(history.readings.time):
        return
    if not radiation_sources(history):
        yield (
            "There is no shortwave_radiation, so forecasts cannot see clouds coming. "
            "Add coordinates and [weather], or check `drivers`."
        )
    light = history.weather.get("shortwave_radiation", Track.empty()).final()
    clear = Plant.of(history).sun(light.time).clear_sky.total
    if shows_its_clock(history) and clear.any():
        share = np.quantile(light.value, 0.99) / (np.quantile(clear, 0.99) + 1)
        if not _BRIGHTEST_DAYS[0] <= share <= _BRIGHTEST_DAYS[1]:
            yield (
                f"At its brightest, shortwave_radiation is {share:.2g} times a clear sky's. "
                "It should be in W/m², on the level. Check its `units`, and `latitude`."
            )


def _lit_by_any_output(history: History) -> Ints:
    every = Track.joined([history.readings, history.faults.get("output_at_night", Track.empty())])
    return lit_by_output(history, every.final())


def _shift(
    history: History, what: str, lit: Ints, against: str, longitude: float, cure: str
) -> Iterator[str]:
    """Month by month, since a clock that ignores summer time is wrong for only half the year."""
    month, hours = history.grid.month(lit), {}
    for one in np.unique(month):
        own = lit[month == one]
        is_enough = len(np.unique(history.grid.day(own))) >= _FEWEST_DAYS_OF_A_MONTH
        has_nights = len(np.unique(own % DAY // HOUR)) <= _LONGEST_DAY_HOURS
        if has_nights and (is_enough or len(own) == len(lit)) and (place := lit_place(own)):
            hours[one] = ((longitude - place.longitude + 180) % 360 - 180) / 15
    if wrong := [late for late in hours.values() if abs(late) >= _WRONG_HOURS]:
        late = sorted(wrong)[len(wrong) // 2]
        when = f" in {len(wrong)} of {len(hours)} months" * (len(wrong) < len(hours))
        side = "after" if late > 0 else "before"
        yield f"{what} begins and ends {abs(late):.1f} h {side} {against} does{when}. {cure}"
