"""Draft what a file's readings are: their kind and their column."""

import re
from dataclasses import dataclass, replace
from itertools import product
from typing import get_args

import numpy as np

from winnow.feeds.draft.sample import Sample
from winnow.feeds.draft.times import Timing
from winnow.feeds.draft.weather_words import names_weather
from winnow.feeds.draft.words import hints_by_kind, plain, says, suggests_readings, turbine_in
from winnow.feeds.mapping.cadence import SLOTS_A_DAY
from winnow.kinds.registry import KINDS
from winnow.schemas.durations import DAY, MINUTE, parse_duration
from winnow.schemas.errors import UserError
from winnow.schemas.series import Resolution

_RESOLUTIONS = {parse_duration(r): r for r in get_args(Resolution) if r not in ("1mo", "1y")}
_NO_READINGS = ("forecast", "sunshine", "coordinate", "horizon", "slot", "label", "series")
_DAYS_BETWEEN_ROUNDS = 5


@dataclass(frozen=True)
class Readings:
    """`places` is the reading's column and then its rivals, unless they are a `day` of readings."""

    kind: str
    places: list[int]
    resolution: str | None
    step: int
    is_named: bool
    """Whether a header plainly suggests the kind."""
    other_kinds: list[str]
    """What else the file could be read as."""
    day: bool = False
    turbines: tuple[tuple[str, int], ...] = ()
    """The name and column of each, where they stand side by side."""


def find_readings(
    sample: Sample, timing: Timing, keys: list[int], has_drivers: bool
) -> Readings | None:
    """What the table is most likely a record of, or None if it has only drivers."""
    taken = (*timing.places, timing.issue, *keys)
    figures = [p for p in range(len(sample.header)) if p not in taken and sample.share_filled(p)]
    numbered = [place for place in figures if re.search(r"\d", sample.header[place])]
    if not timing.within_a_day and timing.days_apart < 28 and len(numbered) in SLOTS_A_DAY:
        step = DAY // len(numbered)
        return _unnamed(sample, numbered, _RESOLUTIONS[step], step, day=True)
    figures = [p for p in figures if _may_be_reading(sample.titles[p])]
    known = [p for p in sample.like(sample.format.value) if p not in taken]
    known = [p for p in known if sample.share_filled(p)]
    if has_drivers and not known and not any(suggests_readings(sample.titles[p]) for p in figures):
        return None
    resolution, step = _resolution(sample, timing)
    by_kind, is_named = _by_kind(sample, figures, resolution)
    if (kind := sample.format.kind) and known and _fits(kind, resolution):
        others = [other for other in by_kind if other != kind]
        readings = Readings(kind, known, resolution, step, True, others)
    elif by_kind:
        kind, *others = by_kind
        is_vague = hints_by_kind()[kind].vague and not (others or known)
        named = _kind_in_name(sample, resolution) if is_vague else None
        places = known or _likeliest_first(sample, by_kind[kind])
        readings = Readings(named or kind, places, resolution, step, is_named, others)
    elif has_drivers or not figures:
        return None
    else:
        readings = _unnamed(sample, known or _likeliest_first(sample, figures), resolution, step)
    return replace(readings, turbines=_side_by_side(sample, readings))


def words_about(sample: Sample, readings: Readings) -> str:
    """The header of their column, and the name of their format."""
    return f"{sample.titles[readings.places[0]]} {sample.format.name}"


def kinds_with_words(text: str, resolution: str | None) -> list[str]:
    """The kinds of that resolution whose words a header or a name has, the likeliest first."""
    hints, words = hints_by_kind(), plain(text)
    found = [k for k in hints if _fits(k, resolution) and re.search(hints[k].words, words)]
    return sorted(found, key=lambda kind: -hints[kind].header_rank)


def kinds_in(text: str, resolution: str | None) -> list[str]:
    """The same, less those that its other words rule out."""
    found = kinds_with_words(text, resolution)
    plants = [k for k in found if is_sure_plant(k)]
    # What a named plant makes is nobody else's output or load, but it may have a price.
    if (is_unknown := says(text, "other plant")) or plants:
        found = [k for k in found if KINDS[k].options.takes("unit")] + plants * (not is_unknown)
    return found


def is_sure_plant(kind: str) -> bool:
    """Whether it is a kind of plant whose words mean nothing else."""
    return KINDS[kind].options.takes("capacity_mw") and not hints_by_kind()[kind].vague


def names_kind(text: str, readings: Readings) -> bool:
    """Whether it has words that only the readings' kind has, such as "wind"."""
    return bool(re.search(hints_by_kind()[readings.kind].sure_words, plain(text)))


def _resolution(sample: Sample, timing: Timing) -> tuple[str | None, int]:
    """With the seconds of a row. None is for rounds, which come when they are called."""
    if timing.within_a_day and timing.days_apart < _DAYS_BETWEEN_ROUNDS:
        nearest = "15min" if timing.step < 15 * MINUTE else "1h"
        return _RESOLUTIONS.get(timing.step, nearest), timing.step
    if 28 <= timing.days_apart <= 62 and timing.is_by_calendar:
        return "1mo", 31 * DAY
    if timing.days_apart < _DAYS_BETWEEN_ROUNDS:
        raise _unknown_spacing(sample)
    return ("1y", 366 * DAY) if timing.days_apart > 360 else (None, DAY)


def _fits(kind: str, resolution: str | None) -> bool:
    return resolution in KINDS[kind].options.resolutions


def _may_be_reading(title: str) -> bool:
    return not (says(title, *_NO_READINGS) or names_weather(title))


def _by_kind(
    sample: Sample, figures: list[int], resolution: str | None
) -> tuple[dict[str, list[int]], bool]:
    """The columns that suggest each kind, the likeliest first; and whether they do so plainly."""
    hints, found = hints_by_kind(), dict[str, list[int]]()
    main = [p for p in figures if not says(sample.titles[p], "aside", "statistic")]
    for place in main:
        for kind in kinds_in(sample.titles[place], resolution)[:1]:
            found.setdefault(kind, []).append(place)
    is_plain = bool(found)
    # Beside a named plant, a column that says only "power" is that plant's too.
    for plant, vague in product(filter(is_sure_plant, list(found)), list(found)):
        titles = " ".join(plain(sample.titles[place]) for place in found.get(vague, ()))
        if hints[vague].vague and not re.search(hints[vague].sure_words, titles):
            found[plant] += found.pop(vague, [])
    for kind, own in () if is_plain else hints.items():
        places = [p for p in main if re.search(own.weak_words, plain(sample.titles[p]))]
        found |= {kind: places} if places and _fits(kind, resolution) else {}
    return dict(sorted(found.items(), key=lambda entry: -hints[entry[0]].file_rank)), is_plain


def _unnamed(
    sample: Sample, places: list[int], resolution: str | None, step: int, day: bool = False
) -> Readings:
    """Where no header suggests a kind: that of the file's name, or else the resolution's usual."""
    hints = hints_by_kind()
    by_turbine = [k for k in hints if KINDS[k].options.takes("parts")]
    choices = [
        sample.format.kind,
        _kind_in_name(sample, resolution),
        *(by_turbine if says(sample.titles[places[0]], "turbine") and not day else ()),
        *(kind for kind in hints if hints[kind].fallback),
    ]
    if kind := next((kind for kind in choices if kind and _fits(kind, resolution)), None):
        return Readings(kind, places, resolution, step, False, [], day)
    raise _unknown_spacing(sample)


def _unknown_spacing(sample: Sample) -> UserError:
    return UserError(
        f"{sample.path.name}: its rows are neither an hour or less apart, nor calendar months or "
        "years. If it has a time of day, run `winnow init` without a file and name the columns."
    )


def _kind_in_name(sample: Sample, resolution: str | None) -> str | None:
    names = (sample.table.sheet, sample.path.stem)
    return next((kind for name in names for kind in kinds_in(name, resolution)), None)


def _likeliest_first(sample: Sample, places: list[int]) -> list[int]:
    """A full column with a plain header, such as "Price", is likelier than a qualified one."""

    def rank(place: int) -> tuple[int, ...]:
        title, numbers = sample.titles[place], sample.numbers(place)
        return (
            says(title, "aside", "statistic", "other plant", "time"),
            -round(sample.share_filled(place)),
            not np.nan_to_num(numbers).any(),
            says(title, "counter"),
            not re.search(r"\btotal\b|gesamt|全社会|合计", plain(title)),
            len(sample.header[place]),
        )

    return sorted(places, key=rank)


def _side_by_side(sample: Sample, readings: Readings) -> tuple[tuple[str, int], ...]:
    """The columns whose headers differ from the reading's only in a turbine's name."""
    first = turbine_in(sample.titles[readings.places[0]])
    if not (first and KINDS[readings.kind].options.takes("parts")):
        return ()
    every = ((turbine_in(title), place) for place, title in enumerate(sample.titles))
    found = tuple((one[1], place) for one, place in every if one and one[::2] == first[::2])
    return found if len(found) > 1 else ()
