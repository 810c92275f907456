"""Signs that a farm's feed is on another clock than its settings say, or lacks weather."""

from collections.abc import Iterator

import pandas as pd

from winnow.kinds.parts.quality import CLOCK_CURE, shows_its_clock
from winnow.schemas.durations import HOUR
from winnow.timeline.history import History
from winnow.timeline.weather import wind_heights

_CLEAR_GAIN = 0.02
"""Forecast wind is smooth, so a neighbouring lag often wins by less than this."""


def wind_shift(history: History) -> Iterator[str]:
    """Output that follows the forecast wind best at some other time."""
    readings, heights = history.readings.final(), wind_heights(history.weather)
    speed = history.weather.get(f"wind_speed_{heights[-1]}m") if heights else None
    if speed is None or not shows_its_clock(history):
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
            f"(correlation {fits[best]:.2f}, against {fits[0]:.2f} as stamped). {CLOCK_CURE}"
        )


def no_weather(history: History) -> Iterator[str]:
    """A farm that has readings, but nothing to forecast them from."""
    if len(history.readings.time) and not history.weather:
        yield "There is no usable weather, so forecasts will be a fallback. Check `drivers`."
