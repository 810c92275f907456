"""From what a local clock showed to the instant, also on the night that the clock changes."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import lru_cache
from typing import TypeVar
from zoneinfo import ZoneInfo

from winnow.schemas.durations import DAY, HOUR, MINUTE

T = TypeVar("T")
EPOCH = datetime(1970, 1, 1)  # noqa: DTZ001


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

    def __init__(
        self, sent: int = 0, by_record: frozenset[Hashable] = frozenset(), in_order: bool = True
    ) -> None:
        self._sent, self._by_record, self._in_order = sent, by_record, in_order
        self._before: dict[Hashable, int] = {}
        self._hours: dict[Hashable, _Hour] = {}
        self.unsettled: set[Hashable] = set()
        """The keys that began within a repeated hour, and showed only one pass of it."""

    def instant(
        self, wall: int, zone: ZoneInfo, key: Hashable, row: object, step: int, end: bool = False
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
            raise ValueError(f"{shown} does not exist in {zone}, whose clocks skip it")
        if not self._in_order:
            return first
        if key not in self._by_record:
            return second if self._is_second(wall, key, row, step) else first
        lasting = 0 if end or wall % step else step
        for time in (second, first):
            if -MINUTE <= self._sent - time - lasting < HOUR:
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


def read_record(sent_ms: int, read: Callable[[LocalClock], T]) -> T:
    """Read one Kafka record, and again by its time of sending where its order is not enough."""
    clock = LocalClock()
    results = read(clock)
    if clock.unsettled:
        return read(LocalClock(sent_ms // 1000, frozenset(clock.unsettled)))
    return results
