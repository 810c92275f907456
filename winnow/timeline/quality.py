"""Signs of a sick feed that any kind can look for."""

import re
from dataclasses import replace

import numpy as np

from winnow.schemas.durations import EVER, HOUR
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.timeline.facts import Facts
from winnow.timeline.track import Track

FAULTS = {
    "impossible_reading": "readings that cannot be, such as -9999",
    "wrong_unit": "readings that are, or lie among some that are, in another unit",
    "stuck_meter": "readings stuck at one value",
    "no_output_in_wind": "readings of no output while the wind was blowing",
    "impossible_weather": "weather or indicator values that cannot be",
}
"""What each alert code flags. Whatever is flagged stays out of training and scores."""

STUCK_SECONDS = 6 * HOUR
_SENTINELS = (-9999, -99999, -999999, -9999.9, -9999.99, -32768, -32767)
_POSSIBLE = {
    r"wind_speed_\d+m": (0, 75),
    r"wind_[uv]_\d+m": (-75, 75),
    r"wind_direction_\d+m": (-180, 361),
    r"temperature_\d+m": (-80, 60),
    r"relative_humidity_\d+m": (0, 105),
    r"surface_pressure": (400, 1100),
}
_OTHER_UNIT = 200
_DOUBT_SECONDS = 12 * HOUR


def is_sentinel(values: Floats) -> Mask:
    """The numbers that loggers write for "no value"."""
    return np.isin(values, _SENTINELS)


def without(facts: Facts, bad: dict[str, Mask]) -> tuple[Facts, Track]:
    """The facts with some values of some fields missing, and the values that were taken out."""
    bad = {name: rows for name, rows in bad.items() if rows.any()}
    taken = [Track(facts.time, facts.available_at, facts.values[n]).where(bad[n]) for n in bad]
    blanked = {name: np.where(rows, np.nan, facts.values[name]) for name, rows in bad.items()}
    return replace(facts, values=facts.values | blanked), Track.joined([Track.empty(), *taken])


def impossible_drivers(drivers: Facts) -> dict[str, Mask]:
    """For each field, the values that no weather or indicator can have."""
    bad = {}
    for name, values in drivers.values.items():
        limits = (span for pattern, span in _POSSIBLE.items() if re.fullmatch(pattern, name))
        low, high = next(limits, (-np.inf, np.inf))
        bad[name] = is_sentinel(values) | (values < low) | (values > high)
    return bad


def runs(values: Floats) -> Ints:
    """A number from 0 for each run of one value."""
    return np.cumsum(np.diff(values, prepend=values[:1]) != 0)


def stuck(values: Floats, step: int) -> Mask:
    """The readings in a run of one value that lasts six hours."""
    run = runs(values)
    return np.bincount(run)[run] * step >= STUCK_SECONDS


def in_another_unit(values: Floats) -> Mask:
    """Readings hundreds of times the usual size, where no capacity tells what is possible."""
    sizes = abs(values[values != 0])
    return abs(values) > _OTHER_UNIT * (np.median(sizes) if len(sizes) else np.inf)


def among_refused(readings: Track, refused: Ints) -> Mask:
    """Readings beside refused ones. A calm hour in kW is small enough to pass for MW.

    They are the short stretches between two refused readings, where many around them are refused.
    """
    after = np.searchsorted(refused, readings.time)
    edges = np.r_[-EVER, refused, EVER]
    enclosed = edges[after + 1] - edges[after] <= _DOUBT_SECONDS

    def nearby(times: Ints) -> Ints:
        since, until = readings.time - _DOUBT_SECONDS, readings.time + _DOUBT_SECONDS
        return np.searchsorted(times, until) - np.searchsorted(times, since)

    return enclosed & (3 * nearby(refused) >= nearby(readings.time)) & (readings.value != 0)
