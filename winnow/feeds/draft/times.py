"""Find a file's time columns, and how far apart its rows are."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

import numpy as np

from winnow.feeds.draft.sample import Sample
from winnow.feeds.draft.toml import Section
from winnow.feeds.mapping.dates import Dates, time_of_day
from winnow.feeds.mapping.times import Times
from winnow.schemas.durations import DAY, HOUR
from winnow.schemas.errors import UserError
from winnow.schemas.mapping import Mapping

_FORMATS = {
    r"1[0-8]\d{8}": "epoch_s",
    r"1\d{12}": "epoch_ms",
    r"1\d{15}": "epoch_us",
    r"1\d{18}": "epoch_ns",
    r"[345]\d{4}(\.\d+)?": "excel",
}
_CALENDAR = (r"year|年份?|年度", r"month|月份?", r"day|日", r"hour|时|時")
_PROBES = 200


@dataclass
class Timing:
    """`days` is each row's local midnight, and `step` the seconds between rows, up to an hour."""

    places: list[int]
    days: list[int]
    step: int
    within_a_day: bool
    has_offset: bool
    ends: bool
    options: dict[str, Any] = field(default_factory=dict)

    def columns(self, sample: Sample) -> object:
        """The time columns, as the settings name them."""
        names = [sample.name(place) for place in self.places]
        return names if len(names) > 1 else names[0]

    @property
    def monthly(self) -> bool:
        """Whether the rows are a month apart."""
        steps = np.diff(np.unique(self.days))
        return len(steps) > 0 and 28 * DAY <= np.median(steps) <= 62 * DAY

    def describe(self, feed: Section) -> None:
        """Add the settings that the time columns need."""
        if form := self.options.get("time_format"):
            feed.set("time_format", form)
        if order := self.options.get("date_order"):
            feed.guess("date_order", order, 'or "mdy". The dates do not show which')
        if self.ends:
            feed.guess("stamp", "end", 'the times seem to end their interval. If not, "start"')


def find_timing(sample: Sample) -> Timing:
    """The first columns that read as times. Raises UserError if there are none."""
    for places in _candidates(sample):
        cells = sample.cells(places[0])
        forms = (form for text, form in _FORMATS.items() if cells and re.fullmatch(text, cells[0]))
        stated = {"time_format": form} if (form := next(forms, None)) else {}
        for options in (stated, stated | {"date_order": "dmy"}):
            if timing := _read(sample, places, options):
                return timing
    raise UserError(
        f"{sample.path.name}: found no column of times among {', '.join(sample.header[:30])}. "
        "Run `winnow init` without a file, and name the columns in the template."
    )


def _candidates(sample: Sample) -> list[list[int]]:
    named = sample.meaning("time", "slot")
    clocks = [p for p in named if all(map(_is_clock, sample.cells(p)[:20]))]
    dates = [p for p in [*sample.meaning("time"), 0] if p not in clocks]
    calendar: list[int] = []
    for pattern in _CALENDAR:
        found = [p for p, name in enumerate(sample.header) if re.fullmatch(pattern, name.lower())]
        if not found:
            break
        calendar += found[:1]
    stamps = [
        [p] for p in dates if len({c.partition(":")[0][-2:] for c in _clocked(sample, p)}) > 1
    ]
    pairs = [[date, clock] for date in dates for clock in clocks]
    return [*stamps, *[calendar] * (len(calendar) > 1), *pairs, *([date] for date in dates)]


def _clocked(sample: Sample, place: int) -> list[str]:
    return [cell for cell in sample.cells(place) if ":" in cell]


def _is_clock(cell: str) -> bool:
    return bool(time_of_day(cell) or re.fullmatch(r"\d{1,3}|\d\d?:\d\d ?[-~–] ?\d\d?:\d\d", cell))


def _read(sample: Sample, places: list[int], options: dict[str, Any]) -> Timing | None:
    times = Times(Mapping(topic="load", **options), sample.layout, list(map(itemgetter, places)))
    days = []
    for row in sample.rows:
        with suppress(ValueError, OverflowError):
            days.append(times.midnight(row))
    if 10 * len(days) < 9 * len(sample.rows):
        return None
    column = sample.cells(places[0])
    dates = Dates(options.get("time_format"), options.get("date_order"), column.__iter__)
    stamps = []
    for cell in column[:: max(1, len(column) // _PROBES) | 1]:
        with suppress(ValueError):
            stamps.append(dates.read(cell))
    step, last = times.step(HOUR), sample.cells(places[-1])
    clocked = len(places) == (4 if re.fullmatch(r"\d{4}年?", column[0]) else 2)
    within_a_day = clocked or len({wall % DAY for wall, _ in stamps}) > 1
    first = stamps[0][0] % DAY if len(places) == 1 and stamps else (time_of_day(last[0]) or (0,))[0]
    ends = within_a_day and (first == step or any(re.search(r"(^|[ T])24:00", c) for c in last))
    has_offset = all(offset is not None for _, offset in stamps)
    return Timing(places, days, step, within_a_day, has_offset, ends, options)
