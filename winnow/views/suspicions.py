"""Signs that a feed is in another unit, or on another clock, than its settings say."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from winnow.feeds.draft.units import likely_weather_unit
from winnow.kinds.products import DayAhead
from winnow.kinds.registry import KINDS
from winnow.kinds.wind.capacity import capacity_mw
from winnow.schemas.durations import DAY, HOUR
from winnow.timeline.facts import Facts
from winnow.timeline.history import History
from winnow.timeline.track import Track
from winnow.timeline.weather import wind_heights

_CLOCK_CURE = "Check `timezone` and `stamp` of the series and its files."
_FEWEST_DAYS = 7
_CLEAR_GAIN = 0.02
"""Forecast wind is smooth, so a neighbouring lag often wins by less than this."""


def weather_units(weather: Facts) -> Iterator[str]:
    """Weather whose usual value fits another unit better."""
    for name, values in sorted(weather.values.items()):
        median = float(np.nanmedian(values))
        if unit := likely_weather_unit(name, median):
            cure = f'If it is in {unit}, set units = {{ {name} = "{unit}" }}.'
            yield f"{name} is typically {median:,.0f}. {cure}"


def low_output(history: History) -> Iterator[str]:
    """A farm that never comes near its capacity."""
    # Against too large a capacity, all output is flagged as none.
    readings = Track.joined(
        [history.readings, history.faults.get("no_output_in_wind", Track.empty())]
    )
    if history.series.capacity_mw and len(readings.time):
        share = (readings.value / capacity_mw(history.series, readings.time)).max()
        if share < 0.02:
            yield (
                f"Output is never above {share:.2%} of capacity. Check that capacity_mw is in MW, "
                "and that `units` does not call MW kW."
            )


def wind_shift(history: History) -> Iterator[str]:
    """Output that follows the forecast wind best at some other time."""
    readings, heights = history.readings.final(), wind_heights(history.weather)
    speed = history.weather.get(f"wind_speed_{heights[-1]}m") if heights else None
    if history.series.kind != "wind" or speed is None or not _long_enough(history):
        return
    middle, output = readings.time + history.grid.step // 2, pd.Series(readings.value)
    fits = {}
    for hours in range(-14, 15):
        wind = pd.Series(speed.around(middle - hours * HOUR, history.as_of))
        if wind.count() >= 48 and wind.nunique() > 1 and output[wind.notna()].nunique() > 1:
            fits[hours] = output.corr(wind, method="spearman")
    if 0 not in fits:
        return
    best = max(fits, key=fits.__getitem__)
    if fits[best] < 0.3:
        yield (
            f"Output hardly follows the wind (correlation {fits[best]:.2f}). "
            "Check that the weather is this farm's, and the order of day and month."
        )
    elif fits[best] - fits[0] >= _CLEAR_GAIN:
        yield (
            f"Output follows the wind of {abs(best)} h {'earlier' if best > 0 else 'later'} best "
            f"(correlation {fits[best]:.2f}, against {fits[0]:.2f} as stamped). {_CLOCK_CURE}"
        )


def load_shift(history: History) -> Iterator[str]:
    """Demand that is not lowest in the small hours."""
    if history.series.kind == "load" and _long_enough(history):
        readings = history.readings.final()
        hours = history.grid.wall(readings.time) % DAY // HOUR
        trough = pd.Series(readings.value).groupby(hours).mean().idxmin()
        if not 0 <= trough <= 6:
            yield (
                f"Load is lowest at {trough:02}:00 local time, not at night. "
                f"Rooftop solar can do that; so can a wrong clock. {_CLOCK_CURE}"
            )


def unseen_weather(history: History) -> Iterator[str]:
    """Weather that is missing for the readings, or that came after their gate."""
    product = KINDS[history.series.kind].products(history.series)[0]
    if not isinstance(product, DayAhead) or not len(history.readings.time):
        return
    if not history.weather:
        if history.series.kind == "wind":
            yield "There is no usable weather, so forecasts will be a fallback. Check `drivers`."
        return
    targets = product.past_targets(history)
    middle = (targets.start + targets.end) // 2
    ever, seen = (
        np.any([np.isfinite(t.around(middle, as_of)) for t in history.weather.values()], axis=0)
        for as_of in (history.as_of, targets.issued)
    )
    if (missing := 1 - ever.mean()) > 0.1:
        yield f"{missing:.0%} of the readings have no weather. Check the spans above."
    if (late := (ever & ~seen).mean()) > 0.1:
        yield (
            f"For {late:.0%} of the readings the weather came after the gate, so no forecast would "
            "have seen it. Check `issued` and `delay` of its file, and the series' `gate`."
        )


def _long_enough(history: History) -> bool:
    return len(history.readings.final().time) * history.grid.step >= _FEWEST_DAYS * DAY
