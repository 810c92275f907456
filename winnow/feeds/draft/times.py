"""Read a sample's times, and tell how far apart its rows are."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from winnow.feeds.batch import Batch
from winnow.feeds.draft.sample import Sample
from winnow.feeds.draft.time_columns import candidates, issue_column
from winnow.feeds.draft.toml import Section
from winnow.feeds.draft.words import says
from winnow.feeds.draft.zones import Zone, stated_zone
from winnow.feeds.mapping.cadence import Cadence
from winnow.feeds.mapping.times import Times
from winnow.schemas.durations import DAY, HOUR
from winnow.schemas.mapping import Mapping
from winnow.timeline.arrays import Floats, Ints

_FORMATS = {
    r"1[0-8]\d{8}(\.0)?": "epoch_s",
    r"1\d{12}": "epoch_ms",
    r"1\d{15}": "epoch_us",
    r"1\d{18}": "epoch_ns",
    r"[345]\d{4}([.,]\d+)?": "excel",
}
_OF_A_FORMAT = ("time_format", "date_order", "interval")


@dataclass(frozen=True)
class Timing:
    """How a table's rows are timed."""

    places: list[int]
    issue: int | None
    """The column of each row's time of issue."""
    clock: Floats
    """What the clock showed for each row of the sample, in seconds; NaN where it is unreadable."""
    offsets: Floats
    """From UTC, where a row states it."""
    cadences: list[int]
    """The seconds between rows, up to an hour, and what they changed to."""
    within_a_day: bool
    ends: bool | None
    """Whether a time ends its interval. None where it only seems to."""
    zone: Zone | None
    """That which the file or its format states."""
    options: dict[str, Any]

    @property
    def step(self) -> int:
        """The newest cadence."""
        return self.cadences[-1]

    @cached_property
    def days(self) -> Ints:
        """The number of each day that has a row, in order."""
        return np.unique(self.clock[np.isfinite(self.clock)] // DAY).astype(np.int64)

    @property
    def days_apart(self) -> float:
        """The usual number of days from one that has rows to the next."""
        return float(np.median(np.diff(self.days))) if len(self.days) > 1 else 0

    @property
    def is_by_calendar(self) -> bool:
        """Whether each row is dated the first day of a month, or each the last."""
        return _all_end_a_month((self.days - 1) * DAY) or _all_end_a_month(self.days * DAY)

    @property
    def has_offset(self) -> bool:
        """Whether no time needs a zone."""
        return bool(np.isfinite(self.offsets[np.isfinite(self.clock)]).all())

    def columns(self, sample: Sample) -> object:
        """The time columns, as the settings name them."""
        names = [sample.name(place) for place in self.places]
        return names if len(names) > 1 else names[0]

    def describe(self, feed: Section, sample: Sample, with_stamp: bool = True) -> None:
        """Add the settings that the time columns need, apart from their zone."""
        for name, value in self.options.items():
            if name == "date_order" and name not in sample.format.file:
                other = "mdy" if value == "dmy" else "dmy"
                feed.guess(name, value, f'or "{other}". The dates do not show which')
            else:
                feed.set(name, value)
        if with_stamp and self.ends:
            feed.set("stamp", "end")
        elif with_stamp and self.ends is None:
            feed.guess("stamp", "end", 'the times seem to end their interval. If not, "start"')


def find_timing(sample: Sample, zone: str | None) -> Timing | None:
    """By the first columns that read as times. The user's `zone` hints at a date order."""
    known = {name: value for name, value in sample.format.file.items() if name in _OF_A_FORMAT}
    orders = ["mdy", "dmy"] if (zone or "").startswith(("America/", "US/")) else ["dmy", "mdy"]
    for places in candidates(sample):
        first = next(iter(sample.cells(places[0])), "")
        forms = (form for text, form in _FORMATS.items() if re.fullmatch(text, first))
        options = ({"time_format": form} if (form := next(forms, None)) else {}) | known
        # A spreadsheet may have turned a format's dates round, and then they may show their order.
        shown = {name: value for name, value in options.items() if name != "date_order"}
        if timing := _read(sample, places, options) or _read(sample, places, shown):
            return timing
        tried = [_read(sample, places, options | {"date_order": order}) for order in orders]
        if found := [timing for timing in tried if timing]:
            return min(found, key=lambda timing: np.ptp(timing.days))
    return None


def _read(sample: Sample, places: list[int], options: dict[str, Any]) -> Timing | None:
    times = Times(Mapping(topic="load", **options), sample.layout, [p + 1 for p in places])
    clock, offsets, slots = times.stamps(batch := Batch.unnamed(len(sample.rows)), sample.rows)
    order_unsettled = any("date_order" in str(error) for error in batch.errors.values())
    if batch.open.sum() <= 0.8 * len(sample.cells(places[0])) or order_unsettled:
        return None
    step, has_slots = times.step(HOUR), bool(np.isfinite(slots).any())
    read, numbers = clock[batch.open].astype(np.int64), np.nan_to_num(slots).astype(np.int64)
    cadence = Cadence.of_slots(read, numbers[batch.open]) if has_slots else Cadence.of(read)
    cadences = cadence.seconds.tolist() if cadence else [step]
    if times.has_spans and (newest := times.span_lengths([sample.rows[np.argmax(clock)]])[0]):
        cadences += [int(newest)] if newest != cadences[-1] else []
    lengths = cadence.at(clock.astype(np.int64), False) if cadence else step
    clock = np.where(batch.open, clock + np.nan_to_num(slots - 1) * lengths, np.nan)
    within_a_day = has_slots or len(np.unique(read % DAY)) > 1
    if not within_a_day:
        ends = None if _all_end_a_month(read) else False
    else:
        is_open = not (has_slots or times.has_spans or len(places) == 3)
        ends = is_open and _ends(sample, places[-1], read.min() % DAY == cadences[0])
    issue, zone = issue_column(sample, places), stated_zone(sample, places)
    return Timing(places, issue, clock, offsets, cadences, within_a_day, ends, zone, options)


def _ends(sample: Sample, place: int, begins_a_step_late: bool) -> bool | None:
    if stamp := sample.format.file.get("stamp"):
        return bool(stamp == "end")
    if says(sample.header[place], "end", "start"):
        return says(sample.header[place], "end")
    runs_to_24 = any(re.search(r"(^|[ T])24:00", cell) for cell in sample.cells(place))
    return None if begins_a_step_late or runs_to_24 else False


def _all_end_a_month(clock: Ints) -> bool:
    next_days = (clock // DAY + 1).astype("datetime64[D]")
    return bool((next_days == next_days.astype("datetime64[M]")).all())
