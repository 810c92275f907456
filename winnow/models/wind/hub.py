"""The forecast wind at a turbine's hub."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from winnow.timeline.arrays import Floats, Ints
from winnow.timeline.history import History
from winnow.timeline.track import Track
from winnow.timeline.weather import wind_heights

_HUB_HEIGHT_M = 100
_SHEAR = 1 / 7
_CUT_OUT_MS, _CUT_OUT_DOUBT_MS = 25, 1.2


def hub_height(history: History) -> int:
    """Of the heights that the main source has, the nearest to a hub's."""
    heights = wind_heights(history.weather)
    return min(heights, key=lambda height: abs(height - _HUB_HEIGHT_M), default=_HUB_HEIGHT_M)


def hub_speed(history: History, times: Ints, as_of: ArrayLike) -> Floats:
    """In m/s, carried to 100 m by the one-seventh power law."""
    height = hub_height(history)
    speed = history.weather.get(f"wind_speed_{height}m", Track.empty()).around(times, as_of)
    return speed * (_HUB_HEIGHT_M / max(height, 1)) ** _SHEAR


def cut_out_chance(speed: Floats) -> Floats:
    """How likely the turbines are to stop for a storm. Histories rarely hold enough to learn it."""
    chance = expit((np.nan_to_num(speed) - _CUT_OUT_MS) / _CUT_OUT_DOUBT_MS)
    return np.where(chance > 0.02, chance, 0.0)
