"""From what a local clock showed to the instant, also on the night that the clock changes."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache
from typing import TypeVar
from zoneinfo import ZoneInfo

import numpy as np

from winnow.feeds.batch import Batch
from winnow.feeds.labels import Labels
from winnow.schemas.durations import DAY, HOUR, MINUTE
from winnow.timeline.arrays import Ints, Mask

T = TypeVar("T")
EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001
SKIPPED = "whose clocks skip it"
"""How the reason for refusing such a time ends."""


def wall_seconds(moment: datetime) -> int:
    """What the clock shows, in seconds since it showed 1970."""
    since = moment - EPOCH
    return since.days * DAY + since.seconds


def passes(wall: int, zone: ZoneInfo) -> tuple[int, int]:
    """The first and the second instant with this local time. Reversed if it is skipped."""
    shown = EPOCH + timedelta(seconds=wall)
    first, second = zone.utcoffset(shown), zone.utcoffset(shown.replace(fold=1))
    assert first is not None and second is not None
    return wall - int(first.total_seconds()), wall - int(second.total_seconds())


@lru_cache(maxsize=1 << 14)
def steady_offset(zone: ZoneInfo, day: int) -> int | None:
    """The offset from UTC, unless it changes on this day or one next to it."""
    walls = ((day - 1) * DAY, (day + 2) * DAY)
    before, after = (wall - passes(wall, zone)[0] for wall in walls)
    return before if before == after else None


def steady_offsets(times: Ints, zones: Labels[ZoneInfo | None]) -> tuple[Ints, Mask]:
    """The same for each time's day in its zone, and which of the rows have one."""

    def offset(place: tuple[ZoneInfo | None, int]) -> int | None:
        zone, day = place
        with suppress(OverflowError):
            return None if zone is None else steady_offset(zone, day)
        return None

    offsets = zones.merged().paired(Labels.numbers(times // DAY)).map(offset)
    return offsets.array(lambda one: one or 0), offsets.array(lambda one: one is not None, bool)


@dataclass
class _Hour:
    """One series' way through a repeated hour."""

    backwards: bool
    last: int
    turned: bool = False
    doubled: bool = False
    seen: dict[int, object] = field(default_factory=dict)


class LocalClock:
    """Reads a repeated hour in order, apart for each key (a series and its part).

    For the keys `by_record` the order says nothing, so the time of sending must.
    Unless `in_order`, a repeated time is always its first pass.
    """

    def __init__(self, by_record: frozenset[Hashable] = frozenset(), in_order: bool = True) -> None:
        self._by_record, self._in_order = by_record, in_order
        self._before: dict[Hashable, int] = {}
        self._hours: dict[Hashable, _Hour] = {}
        self.unsettled: set[Hashable] = set()
        """The keys that began within a repeated hour, and showed only one pass of it."""

    def instants(
        self,
        batch: Batch,
        is_local: Mask,
        walls: Ints,
        zones: Labels[ZoneInfo | None],
        keys: Labels[Hashable],
        content: Callable[[int], object],
        steps: Ints,
        ends: Mask | bool = False,
    ) -> Ints:
        """`instant` for each open row that `is_local`. The others keep their time.

        `content` gives what a row says. Rows of different records never share a key.
        """
        offsets, is_steady = steady_offsets(walls, zones)
        times, origins = np.where(is_local, walls - offsets, walls), batch.origins
        keys, end = Labels.numbers(origins.record).paired(keys), np.broadcast_to(ends, len(batch))

        def follow(row: int) -> None:
            zone, sent = zones[row], origins.sent_ms.item(row) // 1000
            assert zone is not None
            times[row] = self.instant(
                walls.item(row), zone, keys[row], content(row), steps.item(row), end.item(row), sent
            )

        # Of a key's rows far from a clock change, only the last of each run leaves a trace.
        rows = np.flatnonzero(batch.open & is_local)
        rows = rows[keys.codes[rows].argsort(kind="stable")]
        row, after = rows[:-1], rows[1:]
        is_followed = is_local.copy()
        is_followed[row] = ~(is_steady[row] & is_steady[after]) | (
            keys.codes[row] != keys.codes[after]
        )
        batch.visit(is_followed, follow)
        return times

    def instant(
        self,
        wall: int,
        zone: ZoneInfo,
        key: Hashable,
        row: object,
        step: int,
        end: bool = False,
        sent: int = 0,
    ) -> int:
        """The instant of a row that covers `step` seconds from its stamp, or up to it if `end`."""
        offset = steady_offset(zone, wall // DAY)
        if offset is not None:
            self._before[key] = wall
            return wall - offset
        first, second = passes(wall, zone)
        if first == second:
            self._before[key] = wall
            hour = self._hours.pop(key, None)
            if end and hour and not (hour.turned or hour.doubled or hour.backwards):
                # Some feeds end both passes of 02:00 to 03:00 at "03:00".
                early, late = passes(wall - 1, zone)
                if early < late:
                    hour.turned, self._hours[key] = True, hour
                    return early + 1
            return first
        shown = f"{EPOCH + timedelta(seconds=wall):%Y-%m-%d %H:%M}"
        if first > second:
            if end and passes(wall - 1, zone) == (first - 1, first - 1):
                return first
            raise ValueError(f"{shown} does not exist in {zone}, {SKIPPED}")
        if not self._in_order:
            return first
        if key not in self._by_record:
            return second if self._is_second(wall, key, row, step) else first
        lasting = 0 if end or wall % step else step
        for time in (second, first):
            if -MINUTE <= sent - time - lasting < HOUR:
                return time
        raise ValueError(f"{shown} comes twice in {zone}. Send it with its offset from UTC")

    def _is_second(self, wall: int, key: Hashable, row: object, step: int) -> bool:
        hour = self._hours.get(key)
        if hour is None or abs(wall - hour.last) > DAY:
            before = self._before.get(key)
            hour = self._hours[key] = _Hour(before is not None and 0 < before - wall < DAY, wall)
            if before is None:
                self.unsettled.add(key)
        hour.turned |= wall > hour.last if hour.backwards else wall < hour.last
        hour.last = wall
        # Within an hour of shorter intervals, the same row twice running is only a repeat.
        again = wall in hour.seen and (step >= HOUR or hour.seen[wall] != row)
        hour.seen.setdefault(wall, row)
        hour.doubled |= again
        if hour.turned or again:
            self.unsettled.discard(key)
        return (hour.turned or again) != hour.backwards


def read_records(read: Callable[[LocalClock], T]) -> T:
    """Read Kafka records, and again by the time of sending where their order is not enough."""
    clock = LocalClock()
    results = read(clock)
    return read(LocalClock(frozenset(clock.unsettled))) if clock.unsettled else results
