"""Tell what kind of plant a table is of, where its headers say no more than "power"."""

from dataclasses import replace

import numpy as np

from winnow.feeds.draft.readings import (
    Readings,
    is_sure_plant,
    kinds_in,
    kinds_with_words,
    names_kind,
    words_about,
)
from winnow.feeds.draft.sample import Sample
from winnow.feeds.draft.times import Timing
from winnow.feeds.draft.words import hints_by_kind, says
from winnow.kinds.registry import KINDS
from winnow.schemas.durations import DAY, HOUR
from winnow.timeline.arrays import Mask

_FEWEST_DAYS = 3
"""One still night may be a calm."""


def with_its_plant(sample: Sample, timing: Timing, keys: list[int], readings: Readings) -> Readings:
    """As the kind whose course through the day the readings have, whatever their names say."""
    by_course = kind_by_course(sample, timing, readings)
    can_tell = len(timing.days) >= _FEWEST_DAYS and bool(
        np.nansum(sample.numbers(readings.places[0]))
    )
    if is_sure_plant(readings.kind):
        if by_course or not can_tell or keys:
            return readings
        # Such as "demand less solar", which goes on all night.
        others = kinds_with_words(sample.titles[readings.places[0]], readings.resolution)
        vague = [kind for kind, hints in hints_by_kind().items() if hints.vague]
        kind = next(kind for kind in [*others, *vague] if kind != readings.kind)
        return replace(readings, kind=kind, other_kinds=[readings.kind, *readings.other_kinds])
    if not is_any_power(sample, readings):
        return readings
    if by_fuel := next(filter(None, (_only_plant(sample, p, readings) for p in keys)), None):
        return _as(readings, by_fuel, is_named=True)
    if by_course is None:
        return readings
    names = (sample.path.stem, sample.sheet)
    return _as(
        readings, by_course, any(by_course in kinds_in(n, readings.resolution) for n in names)
    )


def _only_plant(sample: Sample, place: int, readings: Readings) -> str | None:
    """Where a column names fuels, of which winnow has just one kind: that kind."""
    names = {name for name in set(sample.cells(place)) if not says(name, "other plant", "total")}
    kinds = {next(iter(kinds_in(name, readings.resolution)), "") for name in names}
    kind = kinds.pop() if len(kinds) == 1 else ""
    return kind if kind and is_sure_plant(kind) else None


def _as(readings: Readings, kind: str, is_named: bool) -> Readings:
    others = [other for other in readings.other_kinds if other != kind]
    return replace(readings, kind=kind, is_named=is_named, other_kinds=others)


def is_any_power(sample: Sample, readings: Readings) -> bool:
    """Whether nothing in their header says more of the readings than that they are power."""
    is_open = hints_by_kind()[readings.kind].vague or not readings.is_named
    return is_open and not names_kind(words_about(sample, readings), readings)


def kind_by_course(
    sample: Sample, timing: Timing, readings: Readings, rows: Mask | slice = slice(None)
) -> str | None:
    """The kind, if any, whose own course through the day these rows have."""
    if len(timing.days) < _FEWEST_DAYS and not sample.saying("sunshine"):
        return None
    if readings.day:
        values = np.array([sample.numbers(place)[rows] for place in readings.places])
        clock = np.arange(len(values), dtype=float).repeat(values.shape[1]) * readings.step
    elif timing.within_a_day:
        values, clock = sample.numbers(readings.places[0])[rows], timing.clock[rows]
    else:
        return None
    hours, values = clock % DAY // HOUR, values.ravel()
    by_hour = [values[(hours == hour) & np.isfinite(values)] for hour in range(24)]
    highs = np.array([np.quantile(one, 0.95) if len(one) else np.nan for one in by_hour])
    fitting = (k for k, hints in hints_by_kind().items() if hints.course and hints.course(highs))
    return next((k for k in fitting if readings.resolution in KINDS[k].options.resolutions), None)
