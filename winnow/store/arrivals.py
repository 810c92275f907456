"""When streams last had news before some moment, and when they next had any."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection

from winnow.store.lookups import Lookup
from winnow.timeline.facts import Stream

_LULLS = Lookup(
    "its_topic text, its_name text, moment bigint",
    "(SELECT max(available_at) FROM facts WHERE stream = id AND available_at <= moment), "
    "(SELECT min(available_at) FROM facts WHERE stream = id AND available_at > moment)",
    "streams",
    "topic = its_topic AND name = its_name",
)


class Lull(NamedTuple):
    """The time from one arrival of a stream's up to its next. None where there is no such one."""

    last: int | None = None
    next: int | None = None

    def holds(self, moment: int) -> bool:
        """Whether the moment lies in it."""
        has_begun = self.last is None or self.last <= moment
        return has_begun and (self.next is None or moment < self.next)


def read_lulls(connection: Connection, among: Iterable[Stream], moment: int) -> dict[Stream, Lull]:
    """The lull of each stream in which `moment` lies."""
    lulls = dict.fromkeys(among, Lull())
    streams = list(lulls)
    rows = _LULLS.rows(connection, [(*stream, int(moment)) for stream in streams])
    return lulls | {streams[place]: Lull(last, next_) for place, last, next_ in rows}


def last_of(lulls: Iterable[Lull]) -> int | None:
    """The latest arrival that begins one of these."""
    return max((lull.last for lull in lulls if lull.last is not None), default=None)


def next_of(lulls: Iterable[Lull]) -> int | None:
    """The earliest arrival that ends one of these."""
    return min((lull.next for lull in lulls if lull.next is not None), default=None)
