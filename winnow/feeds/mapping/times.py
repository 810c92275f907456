"""The instant that a row names, from one column or from several."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice, pairwise
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from winnow.feeds.batch import Batch
from winnow.feeds.labels import Labels
from winnow.feeds.local_clock import LocalClock, passes, steady_offsets
from winnow.feeds.mapping.cadence import SLOTS_A_DAY
from winnow.feeds.mapping.clock_times import (
    Stamp,
    slot_number,
    span_seconds,
    start_of_span,
    time_of_day,
)
from winnow.feeds.mapping.dates import Dates
from winnow.feeds.mapping.layouts import Layout, label
from winnow.schemas.durations import DAY, HOUR, MINUTE
from winnow.schemas.mapping import Mapping
from winnow.timeline.arrays import Floats, Ints, Mask

_SAMPLE_ROWS = 20_000
_YEAR = re.compile(r"\d{4}年?")
INTERVAL = re.compile(r"interval|quarter", re.IGNORECASE)
"""The header of a column that numbers the parts of an hour."""
_NO_ZONE = "has no offset, such as Z or +08:00. Set `timezone`"


class Times:
    """One time field, from its columns.

    They are a stamp or a span; a date and a time or slot; a date, an hour and an interval within
    it; or a year, month, day and time.
    """

    def __init__(self, mapping: Mapping, layout: Layout, columns: Sequence[str | int]) -> None:
        getters = list(map(layout.find, columns))
        self._by_interval = len(columns) == 3 and bool(INTERVAL.search(layout.title(columns[-1])))
        self._layout, self._getters, self._interval = layout, getters, mapping.interval
        self._first, self._single = getters[0], len(getters) == 1
        self._patterned = "%" in (mapping.time_format or "")
        self._dates = Dates(mapping.time_format, mapping.date_order, lambda: self._cells(0))
        self._calendar = Dates(None, None, tuple)
        self._day = lru_cache(maxsize=1 << 12)(self._parse_day)
        self._within_day = lru_cache(maxsize=1 << 12)(self._parse_within_day)

    def instants(
        self,
        batch: Batch,
        rows: Sequence[Any],
        zones: Labels[ZoneInfo | None],
        clock: LocalClock,
        keys: Labels[Hashable],
        steps: Ints,
        end: bool,
    ) -> tuple[Ints, Mask]:
        """Each row's time, and whether that ends its interval. A slot's time never does."""
        wall, offset, slot = self.stamps(batch, rows)
        batch.refuse(np.isnan(offset) & zones.array(lambda zone: zone is None, bool), _NO_ZONE)
        if (has_slot := ~np.isnan(slot)).any():
            self._add_slots(batch, rows, wall, offset, slot, zones, steps)
        times, ends = (wall - np.nan_to_num(offset)).astype(np.int64), ~has_slot & end
        ends &= not (end and self._single and self._dates.has_spans)
        if (is_local := np.isnan(offset) & batch.open).any():
            times = clock.instants(
                batch, is_local, times, zones, keys, rows.__getitem__, steps, ends
            )
        return times, ends

    def midnights(self, batch: Batch, rows: Sequence[Any]) -> Ints:
        """What the clock showed when each row's day began."""
        return self.stamps(batch, rows)[0].astype(np.int64) // DAY * DAY

    def span_lengths(self, rows: Sequence[Any]) -> Ints:
        """The seconds from the start of each row's span to its end, or 0 where it has none."""
        return Labels.of([str(self._getters[-1](row))[:100] for row in rows]).array(span_seconds)

    @property
    def has_slots(self) -> bool:
        """Whether rows number the periods of their day."""
        return bool(self._slots) and not self._as_hhmm

    @cached_property
    def has_spans(self) -> bool:
        """Whether each row gives both its start and its end."""
        last = str(next(self._cells(-1), "")).strip()[:100]
        return self._dates.has_spans if self._single else bool(start_of_span(last, dashed=True))

    @cached_property
    def spacing(self) -> int:
        """The seconds between rows, up to an hour."""
        return self.step(HOUR)

    def step(self, resolution: int) -> int:
        """The seconds that a row covers: as set, or as the column shows, or the series' own."""
        if self._interval:
            return self._interval
        if self.has_slots:
            most = max((slot for slot, n in self._slots.items() if 20 * n > self._days), default=0)
            fitting = next((n for n in SLOTS_A_DAY if most <= n + n // 24), 0)
            whole_days = self._days > 1 and most >= fitting - 1
            return (
                DAY // fitting
                if fitting and (whole_days or DAY // fitting < resolution)
                else resolution
            )
        return min(resolution, self._commonest_gap or resolution)

    def stamps(self, batch: Batch, rows: Sequence[Any]) -> tuple[Floats, Floats, Floats]:
        """What each row's clock showed, its offset from UTC, and its slot; NaN where unstated."""
        columns = [list(map(get, rows)) for get in self._getters]
        if self._single:
            wall, offset = self._dates.read_all(batch, self._layout.labels(columns[0])).T
            return wall, offset, np.full(len(batch), np.nan)
        cells = list(zip(*columns, strict=True))
        together = Labels.of(cells) if self._layout.table else Labels.apart(cells)
        read: Labels[Sequence[int | None]] = batch.read(self._joined, together, (0, 0, None))
        wall, offset, slot = read.table(3).T
        return wall, offset, slot

    def _stamp(self, row: Any) -> tuple[int, int | None, int | None]:
        """The same for one row, with None where unstated."""
        if self._single:
            return *self._dates.read(self._first(row)), None
        return self._joined([get(row) for get in self._getters])

    def _joined(self, row: Sequence[Any]) -> tuple[int, int | None, int | None]:
        """The same from the cells of several columns."""
        cells = tuple(map(label, row))
        if self._patterned:
            with suppress(ValueError):
                return *self._dates.read(" ".join(cells)), None
        width = 3 if _YEAR.fullmatch(cells[0]) else 1
        wall, offset = self._day(cells[:width])
        if len(cells) <= width:
            return wall, offset, None
        if self._by_interval and width == 1:
            return wall + self._hour_and_interval(*cells[1:]), offset, None
        time, own_offset, slot = self._within_day(":".join(cells[width:])[:40])
        return wall + time, offset if own_offset is None else own_offset, slot

    def _parse_day(self, cells: tuple[str, ...]) -> Stamp:
        if len(cells) == 1:
            return self._dates.read(cells[0])
        return self._calendar.read("-".join(cell.rstrip("年月日") for cell in cells))

    def _parse_within_day(self, text: str) -> tuple[int, int | None, int | None]:
        if (number := slot_number(text)) is not None:
            if not self._as_hhmm:
                return 0, None, number
            text = f"{number // 100}:{number % 100}"
        if hours := re.fullmatch(r"(\d\d?)(:\d\d)? ?[-~–] ?\d\d?(:\d\d)?", text):
            text = hours[1] + (hours[2] or ":0")
        # A workbook takes 24:00 for the first of its dates.
        time = time_of_day("24:00" if text.startswith("1900-01-01") else text)
        if time is None:
            raise ValueError(f"should have a time of day or a slot's number, not {text[:60]!r}")
        return *time, None

    def _hour_and_interval(self, *cells: str) -> int:
        """The seconds after midnight at which a numbered part of a numbered hour starts."""
        (hour, part), (first_hour, step) = map(slot_number, cells), self._numbering
        if hour is None or part is None or not 0 <= hour - first_hour < 24:
            raise ValueError(f"should have an hour and an interval, not {' and '.join(cells)[:60]}")
        if not 0 < part <= HOUR // step:
            raise ValueError(f"has interval {part}, but an hour has {HOUR // step}. Set `interval`")
        return (hour - first_hour) * HOUR + (part - 1) * step

    @cached_property
    def _numbering(self) -> tuple[int, int]:
        """The number of a day's first hour, and the seconds of an interval."""
        hours, parts = (self._numbers(place) for place in (1, 2))
        step = self._interval or (5 if 50 * parts[5] > parts.total() else 15) * MINUTE
        return 0 if hours[0] > hours[24] else 1, step

    def _add_slots(
        self,
        batch: Batch,
        rows: Sequence[Any],
        wall: Floats,
        offset: Floats,
        slot: Floats,
        zones: Labels[ZoneInfo | None],
        steps: Ints,
    ) -> None:
        """Move the rows that have a slot from midnight to its start, in `wall` and `offset`.

        Slots count on from midnight, so the day of a clock change has more of them, or fewer.
        """
        is_counted, length = ~np.isnan(slot), np.full(len(batch), DAY)
        is_by_clock = is_counted & self._from_zero
        if not self._from_zero:
            steady, is_steady = steady_offsets(wall.astype(np.int64), zones)

            def find_day(row: int) -> None:
                midnight, zone = int(wall[row]), zones[row]
                assert zone is not None
                first, end = passes(midnight, zone)[0], passes(midnight + DAY, zone)[0]
                # Some files number such a day like any other, up to 24, 48 or 96.
                if self._last_slots.get(midnight) == DAY // steps[row]:
                    is_by_clock[row], slot[row] = True, slot[row] - 1
                else:
                    offset[row], length[row] = midnight - first, end - first

            is_local = is_counted & np.isnan(offset)
            offset[is_local & is_steady] = steady[is_local & is_steady]
            batch.visit(is_local & ~is_steady, find_day)
        is_counted &= ~is_by_clock
        batch.refuse(
            is_counted & ((slot < 1) | (slot > length // steps)),
            lambda row: (
                f"has slot {self._stamp(rows[row])[2]}, but that day has slots 1 to "
                f"{length[row] // steps[row]}. If they have another length, set `interval`"
            ),
        )
        batch.refuse(
            is_by_clock & ((slot < 0) | (slot * steps >= DAY)),
            "has a slot that is outside its day. Check `interval`",
        )
        wall += np.where(batch.open, np.nan_to_num(slot - is_counted) * steps, 0)

    @cached_property
    def _last_slots(self) -> dict[int, int]:
        last: dict[int, int] = {}
        for row in self._layout.rows():
            with suppress(ValueError):
                midnight, _, slot = self._stamp(row)
                last[midnight] = max(last.get(midnight, 0), slot or 0)
        return last

    def _cells(self, place: int) -> Iterator[Any]:
        return map(self._getters[place], self._layout.rows())

    @cached_property
    def _slots(self) -> Counter[int]:
        """How often each whole number stands where the time of day does."""
        first = str(next(self._cells(0), "")).strip()
        if len(self._getters) != (4 if _YEAR.fullmatch(first) else 2):
            return Counter()
        return self._numbers(-1)

    def _numbers(self, place: int) -> Counter[int]:
        cells = Counter(map(str, islice(self._cells(place), _SAMPLE_ROWS)))
        numbers: Counter[int] = Counter()
        for cell, count in cells.items():
            if (number := slot_number(cell)) is not None:
                numbers[number] += count
        return numbers

    @cached_property
    def _days(self) -> int:
        return max(self._slots.values(), default=0)

    @cached_property
    def _from_zero(self) -> bool:
        return 2 * self._slots[0] > self._days

    @cached_property
    def _as_hhmm(self) -> bool:
        return 2 * sum(n for slot, n in self._slots.items() if slot > 300) > self._slots.total()

    @cached_property
    def _commonest_gap(self) -> int | None:
        """The commonest time from one stamp to the next, in whole minutes."""
        minutes = set()
        for row in islice(self._layout.rows(), _SAMPLE_ROWS):
            with suppress(ValueError):
                minutes.add(round(self._stamp(row)[0] / MINUTE))
        gaps = Counter(MINUTE * (b - a) for a, b in pairwise(sorted(minutes)))
        return next((gap for gap, _ in gaps.most_common(1) if HOUR % gap == 0), None)
