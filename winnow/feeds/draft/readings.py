"""Draft what a file's readings are: their kind, column, unit and size."""

import math
import re
from dataclasses import dataclass
from typing import get_args

import numpy as np

from winnow.feeds.draft.sample import Sample
from winnow.feeds.draft.times import Timing
from winnow.feeds.draft.words import hints_by_kind, stated_unit
from winnow.kinds.registry import KINDS
from winnow.schemas.durations import DAY, HOUR, MINUTE, parse_duration
from winnow.schemas.errors import UserError
from winnow.schemas.series import Resolution
from winnow.schemas.units import unit_of
from winnow.timeline.arrays import Floats

_RESOLUTIONS = {parse_duration(r): r for r in get_args(Resolution) if r not in ("1mo", "1y")}
_LARGEST_TURBINE_MW = 30


@dataclass(frozen=True)
class Readings:
    """`places` is the value's column and then its rivals or, if `wide`, a day's intervals."""

    kind: str
    places: list[int]
    step: int
    resolution: str
    wide: bool = False


def find_readings(sample: Sample, timing: Timing, has_drivers: bool) -> Readings | None:
    """What the file is most likely a record of, or None if it has only drivers."""
    figures = [place for place in sample.table.head.figures if place not in timing.places]
    numbered = [place for place in figures if re.search(r"\d", sample.header[place])]
    if not timing.within_a_day and not timing.monthly and len(numbered) in (24, 48, 96, 144, 288):
        step = DAY // len(numbered)
        kind = _likeliest_kind(sample, None, _RESOLUTIONS[step])
        return Readings(kind, numbered, step, _RESOLUTIONS[step], wide=True)
    resolution = _RESOLUTIONS.get(timing.step, "15min" if timing.step < 15 * MINUTE else "1h")
    resolution = "1mo" if timing.monthly else resolution
    suggested, places = _suggested_by_headers(sample, resolution)
    places = places or [p for p in figures if sample.meanings[p] is None]
    if not places or (suggested is None and has_drivers):
        return None
    places.sort(
        key=lambda p: (-round(len(sample.numbers(p)) / len(sample.rows)), _length(sample, p))
    )
    if not (timing.monthly or timing.within_a_day):
        raise UserError(
            f"{sample.path.name}: its rows are neither an hour or less apart, nor a month. "
            "If it has a time of day, run `winnow init` without a file and name the columns."
        )
    kind = _likeliest_kind(sample, suggested, resolution)
    return Readings(kind, places, 31 * DAY if timing.monthly else timing.step, resolution)


def _fits(kind: str, resolution: str) -> bool:
    return resolution in KINDS[kind].options.resolutions


def _suggested_by_headers(sample: Sample, resolution: str) -> tuple[str | None, list[int]]:
    """The likeliest kind that has columns of numbers in the file, and those columns.

    A header may speak of another resolution's fallback kind, as "energy" does in an hourly file.
    """
    hints = hints_by_kind()
    for kind in sorted(hints, key=lambda k: (not _fits(k, resolution), -hints[k].file_rank)):
        places = [place for place in sample.meaning(kind) if len(sample.numbers(place))]
        if places and (_fits(kind, resolution) or hints[kind].fallback):
            return kind, places
    return None, []


def _likeliest_kind(sample: Sample, suggested: str | None, resolution: str) -> str:
    """What the headers suggest, or else the file's name, or else the resolution's fallback."""
    hints = hints_by_kind()
    named = sample.kind_in_name() if suggested is None or hints[suggested].vague else None
    choices = [named, suggested, *(kind for kind in hints if hints[kind].fallback)]
    return next(kind for kind in choices if kind and _fits(kind, resolution))


def likely_unit(sample: Sample, readings: Readings, by_part: bool) -> tuple[str, bool]:
    """The unit of power or energy, and whether the header states it."""
    place, monthly = readings.places[0], readings.resolution == "1mo"
    stated = stated_unit(" ".join(sample.table.head.labels[place]))
    if stated and stated != "km/h" and (stated.endswith("h") or not monthly):
        return stated, True
    if monthly:
        return "MWh", False
    largest = _LARGEST_TURBINE_MW if by_part else hints_by_kind()[readings.kind].largest_mw
    size = _peak(sample.numbers(place)) / largest
    return "MW" if size <= 1 else "kW" if size <= 1000 else "W", False


def likely_capacity_mw(values: Floats, unit: str, step: int) -> float:
    """The highest output, spikes aside, rounded up to two digits."""
    scale = unit_of("power_mw", unit)
    peak = _peak(values) * float(scale.factor) * (HOUR / step if scale.measure == "energy" else 1)
    if peak <= 0:
        return 1
    digit = 10.0 ** (math.floor(math.log10(peak)) - 1)
    return float(f"{math.ceil(round(peak / digit, 6)) * digit:.3g}")


def is_year_to_date(values: Floats) -> bool:
    """Whether monthly figures move one way, except for a leap about once a year."""
    sizes = values[values > 0]
    changes = np.diff(np.log(sizes))
    leaps = abs(changes) > 1
    steady = np.sign(changes[~leaps])
    return bool(leaps.any() and len(steady) and abs(steady.mean()) > 0.9)


def _peak(values: Floats) -> float:
    return float(np.quantile(values, 0.999, method="higher")) if len(values) else 0


def _length(sample: Sample, place: int) -> int:
    """A plain header, such as "Price", is likelier to be the one than a qualified one."""
    return len(sample.header[place])
