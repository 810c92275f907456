"""Where a plant is, by its settings or else by its daylight, and when it is night there."""

import numpy as np

from winnow.kinds.parts.capacity import capacity_mw
from winnow.kinds.parts.plants import IDLE
from winnow.kinds.solar.sun import Place, Sun, declination, hour_angle, solar_day
from winnow.schemas.durations import DAY, HOUR
from winnow.timeline.arrays import Floats, Ints, Mask, differs_from_last
from winnow.timeline.history import History
from winnow.timeline.track import Track

_LATITUDES = np.arange(-70.0, 70.1)
_USUAL_LATITUDE = 40.0
"""Near an equinox, all latitudes have the same day. Then nor does it matter which is taken."""
_WAKES_AT = np.sin(np.radians(1.5))
"""The sun's height when a plant's output can first be told from none."""
_FEWEST_DAYS, _LONGEST_PAUSE = 3, 3 * HOUR // 2
_LARGEST_OFFSET = 0.025
_DUSK_DEGREES, _DOUBT_DEGREES = -2, 4
"""How far down the sun is at night, and how much further where the place is only inferred."""


def place_of(history: History) -> Place:
    """The coordinates, or those that its output or its radiation suggest, or else its clock."""
    return known_place(history) or Place(
        0.0, float(history.grid.wall(history.as_of) - history.as_of) / DAY * 360
    )


def is_night(history: History, starts: Ints, further_degrees: float = 0) -> Mask:
    """The intervals all through which the sun is down. None, while the place is unknown."""
    if not len(starts) or (place := known_place(history)) is None:
        return np.zeros(len(starts), bool)
    depth = _DUSK_DEGREES - further_degrees - _DOUBT_DEGREES * (history.series.latitude is None)
    times = starts + np.arange(3)[:, None] * history.grid.step // 2
    return Sun(place, times).elevation.max(axis=0) < depth


def inferred_place(history: History) -> Place | None:
    """By when its output, or failing that its forecast radiation, begins and ends each day."""
    by_output = lit_place(lit_by_output(history, history.readings.final()))
    return by_output or lit_place(lit_by_radiation(history))


def lit_by_output(history: History, readings: Track) -> Ints:
    """The middle of each interval in which the plant made something."""
    share = readings.value / capacity_mw(history.series, readings.time)
    return _lit(readings.time + history.grid.step // 2, share)


def lit_by_radiation(history: History) -> Ints:
    """The instants for which daylight is forecast."""
    radiation = history.weather.get("shortwave_radiation", Track.empty()).final()
    return _lit(radiation.time, radiation.value)


def _lit(times: Ints, values: Floats) -> Ints:
    """Those above a meter's offset by night, in a stretch that is more than a blip."""
    if not len(times):
        return times
    offset, top = np.quantile(values, [0.2, 0.999])
    offset = max(offset, 0) if offset < _LARGEST_OFFSET * top else 0
    lit = values > 2 * offset + IDLE * top
    stretch = np.cumsum(np.diff(times[lit], prepend=0) > max(_LONGEST_PAUSE, _usual_step(times)))
    return times[lit][np.bincount(stretch, values[lit] > 2 * _LARGEST_OFFSET * top)[stretch] > 1]


def _usual_step(times: Ints) -> float:
    return float(np.median(np.diff(times))) if len(times) > 1 else 0


def lit_place(lit: Ints) -> Place | None:
    """The place whose days best match these sorted instants of daylight, if there are enough.

    Dawn and dusk lie evenly about noon, whichever way the panels face. That gives the longitude,
    and the time between them gives the latitude.
    """
    if not len(lit):
        return None
    longitude = -np.degrees(np.angle(np.exp(1j * hour_angle(lit, 0)).sum()))
    opens = differs_from_last(solar_day(lit, longitude)).nonzero()[0]
    dawn, dusk = lit[opens], lit[np.r_[opens[1:], len(lit)] - 1]
    whole = dusk - dawn >= 2 * HOUR
    if whole.sum() < _FEWEST_DAYS:
        return None
    dawn, dusk = dawn[whole], dusk[whole]
    noon = (dawn + dusk) // 2
    longitude -= np.degrees(np.median(hour_angle(noon, longitude)))
    misses = (dusk - dawn) / HOUR - daylight_hours(_LATITUDES[:, None], noon)
    # Hills and sluggish inverters take the same off each day, and the seasons tell that apart.
    always = np.median(misses, axis=1)
    loss = np.minimum(abs(misses - always[:, None]), 1).mean(axis=1) + always**2 / 20
    latitude = _LATITUDES[(loss + abs(_LATITUDES - _USUAL_LATITUDE) / 5000).argmin()]
    return Place(float(latitude), float((longitude + 180) % 360 - 180))


def daylight_hours(latitudes: Floats | float, times: Ints) -> Floats:
    """How long a plant would run on the days of these times. The two broadcast together."""
    latitude, north = np.radians(latitudes), declination(times)
    at_dusk = (_WAKES_AT - np.sin(latitude) * np.sin(north)) / (np.cos(latitude) * np.cos(north))
    return np.arccos(at_dusk.clip(-1, 1)) * 24 / np.pi


def known_place(history: History) -> Place | None:
    """As it is set, learnt or inferred. None where nothing tells."""
    series = history.series
    if series.latitude is not None and series.longitude is not None:
        return Place(series.latitude, series.longitude)
    if "latitude" in history.site:
        return Place(history.site["latitude"], history.site["longitude"])
    return inferred_place(history)
