"""The forecast wind at a turbine's hub."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from winnow.timeline.arrays import Floats, Ints, first_known
from winnow.timeline.history import History
from winnow.timeline.track import Track
from winnow.timeline.weather import wind_heights

_HUB_HEIGHT_M = 100
_SHEAR = 1 / 7


def hub_height(history: History) -> int:
    """The height in metres, of those in the main weather source, that is nearest to a hub's."""
    return _nearest_first(tuple(history.weather))[0]


def hub_speed(history: History, times: Ints, as_of: ArrayLike) -> Floats:
    """The wind in m/s at 100 m, from the nearest height that has it, by the one-seventh law."""
    speed = np.full(np.broadcast(times, as_of).shape, np.nan)
    for height in _nearest_first(tuple(history.weather)):
        there = history.weather.get(f"wind_speed_{height}m", Track.empty()).around(times, as_of)
        speed = first_known(speed, there * (_HUB_HEIGHT_M / max(height, 1)) ** _SHEAR)
        if not np.isnan(speed).any():
            break
    return speed


@lru_cache(maxsize=1 << 10)
def _nearest_first(names: tuple[str, ...]) -> list[int]:
    heights = wind_heights(names) or [_HUB_HEIGHT_M]
    return sorted(heights, key=lambda height: abs(height - _HUB_HEIGHT_M))
