"""What mapping a row of readings and a row of drivers have in common."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from functools import lru_cache
from typing import Any
from zoneinfo import ZoneInfo

from winnow.feeds.intake import Intake
from winnow.feeds.letters import Origin
from winnow.feeds.local_clock import LocalClock
from winnow.feeds.mapping.layouts import Getter, Layout, among, label
from winnow.feeds.mapping.times import Times
from winnow.schemas.mapping import Mapping
from winnow.schemas.outputs import DeadLetter, stamp
from winnow.timeline.facts import Fact

_YEAR_1000, _YEAR_9000 = -30_610_224_000, 221_845_392_000


class Mapper(ABC):
    """One mapping, bound to a feed's columns. Raises ValueError if one is missing."""

    def __init__(self, mapping: Mapping, layout: Layout, intake: Intake) -> None:
        self._mapping, self._layout, self._intake = mapping, layout, intake
        self._zone = ZoneInfo(mapping.timezone) if mapping.timezone else None
        self._tested = {name: layout.find(name) for name in mapping.where}
        self._tests = [among(mapping.where[name], get) for name, get in self._tested.items()]
        self._available_at = self._times("available_at") if self._has("available_at") else None
        self._known_cell = self._getters("available_at")[0] if self._available_at else None

    def take(self, row: Any, origin: Origin, clock: LocalClock) -> list[Fact | DeadLetter]:
        """What a row says, which for a gap is nothing. Raises ValueError if it cannot be mapped."""
        if self._tests and not all(test(row) for test in self._tests):
            return []
        try:
            return self._take(row, origin, clock)
        except OverflowError:
            raise ValueError("a time or a number is out of range") from None

    def lacking(self, item: Any) -> str | None:
        """A field that `where` names, and that an object does not have."""
        return next((name for name, get in self._tested.items() if get(item) is None), None)

    @abstractmethod
    def _take(self, row: Any, origin: Origin, clock: LocalClock) -> list[Fact | DeadLetter]: ...

    def _has(self, field: str) -> bool:
        mapping = self._mapping
        return field in mapping.columns or (field in mapping.fields and self._layout.has(field))

    def _getters(self, field: str) -> list[Getter]:
        return [self._layout.find(column) for column in self._mapping.columns.get(field, (field,))]

    def _times(self, field: str) -> Times:
        return Times(self._mapping, self._layout, self._getters(field))

    def _name(self, field: str) -> Getter:
        """What gives a row's series, source, part or reason."""
        if fixed := getattr(self._mapping, field):
            return lambda _: fixed
        if not self._has(field):
            raise ValueError(f'nothing names the {field}. Set {field} = "…", or columns.{field}')
        (get,) = self._getters(field)
        if field in ("series", "source") and self._layout.table:
            name = lru_cache(maxsize=1 << 12)(
                lambda cell: self._intake.roster.spelling(label(cell))
            )
            return lambda row: name(get(row)[:201])
        if field in ("series", "source"):
            spelt = lru_cache(maxsize=1 << 12)(self._intake.roster.spelling)
            return lambda row: spelt(label(get(row))[:201])
        return lambda row: label(get(row))

    def _instant(
        self,
        field: str,
        times: Times,
        row: Any,
        zone: ZoneInfo | None,
        clock: LocalClock,
        key: Hashable,
    ) -> int:
        """A time that is no interval's edge."""
        try:
            return in_range(
                times.instant(row, zone, clock, (self, field, key), times.spacing, False)[0]
            )
        except ValueError as error:
            raise ValueError(f"{field} {error}") from None

    def _stated(
        self, row: Any, zone: ZoneInfo | None, clock: LocalClock, key: Hashable
    ) -> str | None:
        """The row's own `available_at`."""
        if (
            self._available_at is None
            or self._known_cell is None
            or not label(self._known_cell(row))
        ):
            return None
        return stamp(self._instant("available_at", self._available_at, row, zone, clock, key))


def in_range(time: int) -> int:
    """The time, if a message can spell it."""
    if not _YEAR_1000 < time < _YEAR_9000:
        raise ValueError("is far out of range. Check `time_format`")
    return time
