"""What the weather at a solar plant can be at each time."""

import numpy as np

from winnow.kinds.solar.place import known_place
from winnow.kinds.solar.sun import Sun
from winnow.schemas.durations import MINUTE
from winnow.timeline.arrays import Floats, Ints
from winnow.timeline.history import History

_STAMPS_DIFFER = np.array([[-90], [0], [90]]) * MINUTE
"""Some feeds give the mean of the three hours before a time, and others the instant."""
_TWILIGHT_W, _SENSOR_NOISE_W, _DARKEST_SKY = 30, 0.5, 0.01
_DOUBT_OF_THE_PLACE = 1.4
_LIGHT = ("shortwave_radiation", "direct_radiation", "diffuse_radiation")
_IN_BURSTS = {"precipitation": 200.0, "snow_depth": 20.0, "cloud_cover": 105.0}
"""The most in mm an hour, metres and per cent. Each can rest for weeks, and then leap."""


def envelope(history: History, driver: str, times: Ints) -> tuple[Floats, Floats] | None:
    """The least and the most, (n,) each. No light passes that above the air, and no day is dark."""
    name, nothing = driver.rpartition(":")[2], np.zeros(len(times))
    if name in _IN_BURSTS:
        return nothing - 0.1, nothing + _IN_BURSTS[name]
    if name not in _LIGHT or (place := known_place(history)) is None:
        return None
    distinct, row = np.unique(times, return_inverse=True)
    sun = Sun(place, distinct + _STAMPS_DIFFER)
    in_space = (sun.above_the_air * sun.height.clip(0))[:, row]
    most = in_space.max(axis=0) * (_DOUBT_OF_THE_PLACE if history.series.latitude is None else 1)
    least = in_space.min(axis=0) * _DARKEST_SKY * (name != "direct_radiation")
    return least - _SENSOR_NOISE_W, most + _TWILIGHT_W
