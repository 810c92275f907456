"""The unit that weather's usual value suggests."""

import re
from math import inf

_UNLIKELY_MEDIANS = (
    (r"wind_speed_\d+m", 15, inf, "km/h"),
    (r"temperature_\d+m", 150, inf, "K"),
    (r"temperature_\d+m", 45, 150, "F"),
    (r"surface_pressure", 2000, inf, "Pa"),
    (r"surface_pressure", 0, 200, "kPa"),
    (r"relative_humidity_\d+m", 0, 1, "fraction"),
)


def likely_weather_unit(name: str, median: float) -> str | None:
    """None where the message's own unit fits."""
    for pattern, low, high, unit in _UNLIKELY_MEDIANS:
        if re.fullmatch(pattern, name) and low < median <= high:
            return unit
    return None
