"""Tell what a user's file holds, and which of its sheets to draft."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from winnow.feeds.draft.drivers import (
    Drivers,
    find_drivers,
    with_the_rest_named,
    without_a_weather_station,
)
from winnow.feeds.draft.keys import has_repeats, key_columns
from winnow.feeds.draft.known import Format
from winnow.feeds.draft.plants import with_its_plant
from winnow.feeds.draft.readings import Readings, find_readings, is_sure_plant
from winnow.feeds.draft.sample import Sample, samples_of
from winnow.feeds.draft.times import Timing, find_timing
from winnow.feeds.draft.toml import listed
from winnow.schemas.errors import UserError


@dataclass
class Contents:
    """One table, with readings or drivers or both."""

    sample: Sample
    timing: Timing
    keys: list[int]
    readings: Readings | None
    drivers: Drivers | None
    has_repeats: bool
    """Whether many rows are about the same interval, with nothing to tell them apart."""
    other_sheets: list[str] = field(default_factory=list)
    """Those of its file that have times and figures too, and are not drafted."""


def contents_of(path: Path, formats: Sequence[Format], zone: str | None) -> list[Contents]:
    """The likeliest table, and those that have its header. Raises UserError if there is none."""
    tables, errors = [], []
    for sample in samples_of(path, formats):
        try:
            tables.append(_contents(sample, zone))
        except UserError as error:
            errors.append((len(sample.rows), error))
    # A sheet of notes may hold a date or two, so the largest sheet's refusal outranks it.
    rows, refusal = max(errors, key=lambda one: one[0], default=(0, None))
    if refusal and all(10 * len(table.sample.rows) < rows for table in tables):
        raise refusal
    best = max(tables, key=_likelihood)
    chosen = [table for table in tables if table.sample.header == best.sample.header]
    best.other_sheets = [t.sample.sheet for t in tables if t.sample.header != best.sample.header]
    return chosen


def _likelihood(table: Contents) -> tuple[int, ...]:
    readings = table.readings
    return bool(readings and (readings.is_named or readings.day)), len(table.sample.rows)


def _contents(sample: Sample, zone: str | None) -> Contents:
    if (timing := find_timing(sample, zone)) is None:
        raise _no_times(sample)
    if sample.add_rows_as_early(timing.places):
        timing = find_timing(sample, zone) or timing
    drivers = find_drivers(sample)
    keys = key_columns(sample, timing)
    if readings := find_readings(sample, timing, keys, drivers is not None):
        readings = with_its_plant(sample, timing, keys, readings)
        if drivers and is_sure_plant(readings.kind):
            drivers = without_a_weather_station(sample, drivers, readings.places[0])
        return Contents(sample, timing, keys, readings, drivers, has_repeats(sample, timing, keys))
    if drivers is None:
        raise UserError(f"{sample.path.name} has no column of readings or weather. Omit it.")
    runs = [place for place in (timing.issue, *sample.saying("horizon")) if place is not None]
    keys = key_columns(sample, timing, runs)
    drivers = with_the_rest_named(sample, drivers, [*timing.places, *runs, *keys])
    return Contents(sample, timing, keys, None, drivers, has_repeats(sample, timing, runs + keys))


def _no_times(sample: Sample) -> UserError:
    name, above = sample.path.name, chain(*sample.table.head.preamble, sample.header)
    if date := next((cell for cell in above if re.fullmatch(r"\d+[-/.]\d+[-/.]\d+", cell)), None):
        return UserError(f"{name} has its date, {date}, only in its title. Add a column of dates.")
    shown = [f"{sample.header[p]} ({sample.rows[0][p][:40]})" for p in range(len(sample.header))]
    return UserError(
        f"{name}: found no column of times among {listed(shown)}. Run `winnow init` without a "
        "file, and name the columns and their `time_format` in the template."
    )
