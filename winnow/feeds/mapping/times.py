"""The instant that a row names, from one column or from several."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice, pairwise
from typing import Any
from zoneinfo import ZoneInfo

from winnow.feeds.local_clock import LocalClock, passes, steady_offset
from winnow.feeds.mapping.dates import Dates, Stamp, time_of_day
from winnow.feeds.mapping.layouts import Getter, Layout, label
from winnow.schemas.durations import DAY, HOUR, MINUTE
from winnow.schemas.mapping import Mapping

_SAMPLE_ROWS = 20_000
_YEAR = re.compile(r"\d{4}年?")
_SLOTS_A_DAY = (24, 48, 96, 144, 288)


class Times:
    """One time field: a stamp; a date and a time or slot; or a year, month, day and time."""

    def __init__(self, mapping: Mapping, layout: Layout, getters: Sequence[Getter]) -> None:
        self._layout, self._getters, self._interval = layout, getters, mapping.interval
        self._first, self._single = getters[0], len(getters) == 1
        self._patterned = "%" in (mapping.time_format or "")
        self._dates = Dates(mapping.time_format, mapping.date_order, lambda: self._cells(0))
        self._calendar = Dates(None, None, tuple)

    def instant(
        self,
        row: Any,
        zone: ZoneInfo | None,
        clock: LocalClock,
        key: Hashable,
        step: int,
        end: bool,
    ) -> tuple[int, bool]:
        """The row's time, and whether that ends its interval. A slot's time never does."""
        if self._single:
            (wall, offset), slot = self._dates.read(self._first(row)), None
        else:
            (wall, offset), slot = self._stamp(row)
        if offset is None and zone is None:
            raise ValueError("has no offset, such as Z or +08:00. Set `timezone`")
        if slot is not None:
            if not self._from_zero:
                if offset is not None or zone is None or not self._by_the_clock(wall, zone, step):
                    return _slot_start(wall, offset, zone, slot, step), False
                slot -= 1
            if not 0 <= slot * step < DAY:
                raise ValueError("has a slot that is outside its day. Check `interval`")
            wall, end = wall + slot * step, False
        if offset is not None:
            return wall - offset, end
        assert zone is not None
        return clock.instant(wall, zone, key, row, step, end), end

    def midnight(self, row: Any) -> int:
        """What the clock showed when the row's day began."""
        wall, _ = self._dates.read(self._first(row)) if self._single else self._stamp(row)[0]
        return wall - wall % DAY

    @cached_property
    def spacing(self) -> int:
        """The seconds between rows, up to an hour."""
        return self.step(HOUR)

    def step(self, resolution: int) -> int:
        """The seconds that a row covers: as set, or as the column shows, or the series' own."""
        if self._interval:
            return self._interval
        if self._slots and not self._as_hhmm:
            most = max((slot for slot, n in self._slots.items() if 20 * n > self._days), default=0)
            fitting = next((n for n in _SLOTS_A_DAY if most <= n + n // 24), 0)
            whole_days = self._days > 1 and most >= fitting - 1
            return (
                DAY // fitting
                if fitting and (whole_days or DAY // fitting < resolution)
                else resolution
            )
        return min(resolution, self._commonest_gap or resolution)

    def _stamp(self, row: Any) -> tuple[Stamp, int | None]:
        cells = [label(get(row)) for get in self._getters]
        if self._patterned:
            with suppress(ValueError):
                return self._dates.read(" ".join(cells)), None
        if _YEAR.fullmatch(cells[0]):
            day = self._calendar.read("-".join(cell.rstrip("年月日") for cell in cells[:3]))
            rest = cells[3:]
        else:
            day, rest = self._dates.read(cells[0]), cells[1:]
        if not rest:
            return day, None
        text = ":".join(rest)[:40]
        if text.isdecimal():
            if not self._as_hhmm:
                return day, int(text)
            text = f"{int(text) // 100}:{int(text) % 100}"
        if re.fullmatch(r"\d\d?:\d\d ?[-~–] ?\d\d?:\d\d", text):
            text = re.split("[-~–]", text)[0]
        # A workbook takes 24:00 for the first of its dates.
        time = time_of_day("24:00" if text.startswith("1900-01-01") else text)
        if time is None:
            raise ValueError(f"should have a time of day or a slot's number, not {text[:60]!r}")
        return (day[0] + time[0], day[1] if time[1] is None else time[1]), None

    def _by_the_clock(self, midnight: int, zone: ZoneInfo, step: int) -> bool:
        """Whether the day of a clock change is numbered like any other, up to 24, 48 or 96."""
        if steady_offset(zone, midnight // DAY) is not None:
            return False
        return self._last_slots.get(midnight) == DAY // step

    @cached_property
    def _last_slots(self) -> dict[int, int]:
        last: dict[int, int] = {}
        for row in self._layout.rows():
            with suppress(ValueError):
                (midnight, _), slot = self._stamp(row)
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
        cells = (str(cell).strip().removesuffix(".0") for cell in self._cells(-1))
        return Counter(int(c) for c in islice(cells, _SAMPLE_ROWS) if c.isdecimal() and len(c) < 5)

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
                stamp = self._dates.read(self._first(row)) if self._single else self._stamp(row)[0]
                minutes.add(round(stamp[0] / MINUTE))
        gaps = Counter(MINUTE * (b - a) for a, b in pairwise(sorted(minutes)))
        return next((gap for gap, _ in gaps.most_common(1) if HOUR % gap == 0), None)


def _slot_start(
    midnight: int, offset: int | None, zone: ZoneInfo | None, slot: int, step: int
) -> int:
    """Slots count on from midnight, so the day of a clock change has more of them, or fewer."""
    if offset is None and zone is not None:
        offset = steady_offset(zone, midnight // DAY)
    if offset is None and zone is not None:
        first, end = passes(midnight, zone)[0], passes(midnight + DAY, zone)[0]
    else:
        first, end = midnight - (offset or 0), midnight - (offset or 0) + DAY
    if not 1 <= slot <= (end - first) // step:
        raise ValueError(
            f"has slot {slot}, but that day has slots 1 to {(end - first) // step}. "
            "If they have another length, set `interval`"
        )
    return first + (slot - 1) * step
