"""Signs of a sick feed that any kind can look for."""

import re
from dataclasses import replace
from functools import lru_cache

import numpy as np

from winnow.schemas.durations import EVER, HOUR
from winnow.timeline.arrays import Floats, Ints, Mask, differs_from_last, is_among
from winnow.timeline.facts import Facts
from winnow.timeline.grid import Grid
from winnow.timeline.track import Track

FAULTS = {
    "impossible_reading": "readings that cannot be, such as -9999",
    "wrong_unit": "readings that are, or lie among some that are, in another unit",
    "stuck_meter": "readings stuck at one value",
    "no_output_in_wind": "readings of no output while the wind was blowing",
    "no_output_in_sun": "readings of no output while the sun was shining",
    "output_at_night": "readings from a day with output at night, as on a wrong clock",
    "placeholder": "prices of exactly 0 for a whole day, as if not yet published",
    "silent_turbine": "intervals in which a turbine or an inverter sent nothing",
    "impossible_weather": "weather or indicator values that cannot be",
}
"""What each alert code flags. It stays out of training, unless only a few turbines were silent."""
OUTAGES = ("no_output_in_wind", "no_output_in_sun")
"""The faults of the plant, and not of its feed. Those readings are true, and so are scored."""

STUCK_SECONDS = 6 * HOUR
_SENTINELS = (-9999, -99999, -999999, -9999.9, -9999.99, -32768, -32767)
_POSSIBLE = {
    r"wind_speed_\d+m": (0, 75),
    r"wind_[uv]_\d+m": (-75, 75),
    r"wind_direction_\d+m": (-180, 361),
    r"temperature_\d+m": (-80, 60),
    r"relative_humidity_\d+m": (0, 105),
    r"surface_pressure": (400, 1100),
    r"(shortwave|direct|diffuse)_radiation": (-50, 1600),
    r"cloud_cover": (0, 105),
}
_OTHER_UNIT = 200
_DOUBT_SECONDS = 12 * HOUR
_DAYS_AROUND, _YEARS_AROUND = (np.arange(1, 8), np.array([7, 14])), np.array([1, 2, 3])
_MOST_OF_THE_TIME = 0.6


def is_sentinel(values: Floats) -> Mask:
    """The numbers that loggers write for "no value"."""
    return is_among(values, _SENTINELS)


def is_weather(name: str) -> bool:
    """Whether a driver's name is one of those with a physical meaning."""
    return _possible(name) is not None


@lru_cache(maxsize=4096)
def _possible(name: str) -> tuple[float, float] | None:
    return next((span for pattern, span in _POSSIBLE.items() if re.fullmatch(pattern, name)), None)


def without(facts: Facts, bad: dict[str, Mask]) -> tuple[Facts, dict[str, Track]]:
    """The facts with some values of some fields missing, and each field's values that went."""
    if not (bad := {name: rows for name, rows in bad.items() if rows.any()}):
        return facts, {}
    taken = {n: Track(facts.time, facts.available_at, facts.values[n]).where(bad[n]) for n in bad}
    blanked = {name: np.where(rows, np.nan, facts.values[name]) for name, rows in bad.items()}
    return replace(facts, values=facts.values | blanked), taken


def impossible_drivers(drivers: Facts) -> dict[str, Mask]:
    """For each field, the values that no weather or indicator can have."""
    bad = {}
    for name, values in drivers.values.items():
        limits = _possible(name)  # Every sentinel lies outside them.
        bad[name] = (values < limits[0]) | (values > limits[1]) if limits else is_sentinel(values)
    return bad


def runs(values: Floats) -> Ints:
    """A number from 0 for each run of one value."""
    return differs_from_last(values).cumsum() - 1


def stuck(values: Floats, step: int) -> Mask:
    """The readings in a run of one value that lasts six hours."""
    run = runs(values)
    return np.bincount(run)[run] * step >= STUCK_SECONDS


def unless_habitual(flagged: Mask, times: Ints, grid: Grid, spell: Ints | None = None) -> Mask:
    """The flagged readings, less those that the series shows at that time as a rule.

    A spell of flagged readings is a habit where, for half of it, other spells lie at the same time
    on most of the days around, or on the same weekday, or for months in the years around. `spell`
    numbers them, where they are not simply the unbroken stretches of `flagged`.
    """
    if not flagged.any():
        return flagged
    spell, rows = runs(flagged.astype(float)) if spell is None else spell, np.flatnonzero(flagged)
    if spell[rows[0]] == spell[rows[-1]]:  # There is no other.
        return flagged
    recurs = np.zeros(len(rows), bool)
    for steps in (12 // grid.months * _YEARS_AROUND,) if grid.months else _DAYS_AROUND:
        move = grid.shift if grid.months else grid.days_earlier
        then = move(times[rows], np.append(steps, -steps)[:, None])
        other = np.minimum(times.searchsorted(then), len(times) - 1)
        known = times[other] == then
        alike = (known & flagged[other] & (spell[other] != spell[rows])).sum(axis=0)
        recurs |= (alike >= 2) & (alike >= _MOST_OF_THE_TIME * known.sum(axis=0))
    habit = np.bincount(spell[rows], recurs) >= np.bincount(spell[rows]) / 2
    unusual = flagged.copy()
    unusual[rows] = ~habit[spell[rows]]
    return unusual


def in_another_unit(readings: Track, grid: Grid) -> Mask:
    """Readings hundreds of times the usual size, where no capacity tells what is possible."""
    sizes = abs(readings.value[readings.value != 0])
    huge = abs(readings.value) > _OTHER_UNIT * (np.median(sizes) if len(sizes) else np.inf)
    return unless_habitual(huge, readings.time, grid)


def among_refused(readings: Track, refused: Ints) -> Mask:
    """Readings beside refused ones. A calm hour in kW is small enough to pass for MW.

    They are the short stretches between two refused readings, where many around them are refused.
    """
    if not len(refused):
        return np.zeros(len(readings.time), bool)
    after = np.searchsorted(refused, readings.time)
    edges = np.r_[-EVER, refused, EVER]
    enclosed = edges[after + 1] - edges[after] <= _DOUBT_SECONDS

    def nearby(times: Ints) -> Ints:
        since, until = readings.time - _DOUBT_SECONDS, readings.time + _DOUBT_SECONDS
        return np.searchsorted(times, until) - np.searchsorted(times, since)

    return enclosed & (3 * nearby(refused) >= nearby(readings.time)) & (readings.value != 0)
