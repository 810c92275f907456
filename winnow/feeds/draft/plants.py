"""Tell what kind of plant a table is of, where its headers say no more than "power"."""

from dataclasses import replace

import numpy as np

from winnow.feeds.draft.readings import Readings, is_sure_plant, kinds_in, names_kind, words_about
from winnow.feeds.draft.sample import Sample
from winnow.feeds.draft.times import Timing
from winnow.feeds.draft.words import hints_by_kind
from winnow.kinds.registry import KINDS
from winnow.schemas.durations import DAY, HOUR
from winnow.timeline.arrays import Mask

_FEWEST_DAYS = 3
"""One still night may be a calm."""


def with_its_plant(sample: Sample, timing: Timing, keys: list[int], readings: Readings) -> Readings:
    """As the kind that the names of its file or its rows give, or else its course through a day."""
    if not is_any_power(sample, readings):
        return readings
    names = {sample.path.stem, sample.sheet, *(cell for p in keys for cell in sample.cells(p))}
    named = {kind for name in names for kind in kinds_in(name, readings.resolution)[:1]}
    plants = [kind for kind in hints_by_kind() if kind in named and is_sure_plant(kind)]
    if plants and not any(names_kind(name, readings) for name in names):
        kind, is_named = plants[0], True
    elif by_course := kind_by_course(sample, timing, readings):
        kind, is_named = by_course, False
    else:
        return readings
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
