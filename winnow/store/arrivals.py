"""The moments at which streams had news."""

from collections.abc import Iterable, Sequence
from threading import Lock
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache
from sqlalchemy import Connection

from winnow.schemas.durations import DAY
from winnow.store.blocks import BLOCK_COLUMNS, Block, read_blocks
from winnow.store.chunks import read_loose
from winnow.store.lookups import Lookup
from winnow.store.stream_states import StreamState, read_states
from winnow.store.tables import ENDLESS
from winnow.timeline.arrays import Ints
from winnow.timeline.facts import Stream

_CACHE_BYTES = 32 << 20
_SPAN = "its_id bigint, since bigint, until bigint"
_DURING = Lookup(
    _SPAN,
    BLOCK_COLUMNS,
    "blocks",
    "stream = its_id AND last_known >= since AND first_known < until",
)
_AROUND = Lookup(
    _SPAN,
    "(SELECT max(last_known) FROM blocks WHERE stream = id AND last_known < since), "
    "(SELECT min(first_known) FROM blocks "
    "WHERE stream = id AND last_known >= until AND first_known >= until)",
    "streams",
    "id = its_id",
)


class Lull(NamedTuple):
    """The time from one arrival of a stream's up to its next. None where there is no such one."""

    last: int | None = None
    next: int | None = None

    @classmethod
    def around(cls, moment: int, arrivals: Ints) -> "Lull":
        """The one in which a moment lies, among sorted arrivals."""
        cut = arrivals.searchsorted(moment, side="right")
        return cls(
            int(arrivals[cut - 1]) if cut else None,
            int(arrivals[cut]) if cut < len(arrivals) else None,
        )

    def holds(self, moment: int) -> bool:
        """Whether the moment lies in it."""
        has_begun = self.last is None or self.last <= moment
        return has_begun and (self.next is None or moment < self.next)


def last_of(lulls: Iterable[Lull]) -> int | None:
    """The latest arrival that begins one of these."""
    return max((lull.last for lull in lulls if lull.last is not None), default=None)


def next_of(lulls: Iterable[Lull]) -> int | None:
    """The earliest arrival that ends one of these."""
    return min((lull.next for lull in lulls if lull.next is not None), default=None)


class Arrivals:
    """They are read by whole days, and kept until their stream changes.

    Each method needs a connection that sees the store at one moment.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._cache: LRUCache[tuple[int, int, int, int, int], Ints] = LRUCache(
            _CACHE_BYTES, lambda moments: min(moments.nbytes + 500, _CACHE_BYTES)
        )

    def lulls(
        self, connection: Connection, among: Iterable[Stream], moment: int
    ) -> dict[Stream, Lull]:
        """The lull of each stream in which `moment` lies."""
        lulls, with_later = dict.fromkeys(among, Lull()), {}
        for stream, state in read_states(connection, lulls).items():
            if state.last_known > moment:
                with_later[stream] = state
            elif state.last_known > -ENDLESS:
                lulls[stream] = Lull(state.last_known)
        found = self._days(connection, list(with_later.values()), moment, 1)
        for stream, moments in zip(with_later, found, strict=True):
            lulls[stream] = Lull.around(moment, moments)
        return lulls

    def latest(self, connection: Connection, stream: Stream, as_of: int, most: int) -> Ints:
        """The last moments up to `as_of` at which a stream had news, oldest first."""
        state, days = read_states(connection, [stream]).get(stream), 4
        if state is None:
            return np.empty(0, np.int64)
        as_of = min(as_of, state.last_known)
        while True:
            (moments,) = self._days(connection, [state], as_of, days)
            moments = moments[moments <= as_of]
            has_more = len(moments) and moments[0] < _span(as_of, days)[0]
            if len(moments) >= most or not has_more:
                return moments[-most:]
            days *= 16

    def _days(
        self, connection: Connection, states: Sequence[StreamState], moment: int, days: int
    ) -> list[Ints]:
        """Each stream's arrivals in the days up to that of `moment`, and one on either side."""
        span = _span(moment, days)
        keys = [(state.id, state.revision, state.last_known, *span) for state in states]
        with self._lock:
            kept = {key: self._cache[key] for key in keys if key in self._cache}
        missing = {key: state for key, state in zip(keys, states, strict=True) if key not in kept}
        read = dict(zip(missing, _read(connection, list(missing.values()), *span), strict=True))
        with self._lock:
            self._cache.update(read)
        return [read[key] if key in read else kept[key] for key in keys]


def _span(moment: int, days: int) -> tuple[int, int]:
    until = (int(moment) // DAY + 1) * DAY
    return until - days * DAY, until


def _read(
    connection: Connection, states: Sequence[StreamState], since: int, until: int
) -> list[Ints]:
    """Each stream's arrivals from `since` up to `until`, with the one before and the one after."""
    keys = [(state.id, since, until) for state in states]
    during = [list(map(Block.of, rows)) for rows in _DURING.grouped(connection, keys)]
    packed, found = read_blocks(connection, [block for own in during for block in own]), []
    for blocks, ((_, *around),), loose in zip(
        during, _AROUND.grouped(connection, keys), read_loose(connection, states), strict=True
    ):
        nearest = np.array([moment for moment in around if moment is not None], np.int64)
        inside = (np.unique(next(packed).available_at) for _ in blocks)
        moments = np.unique(np.concatenate([nearest, loose.available_at, *inside]))
        start, stop = moments.searchsorted((since, until))
        found.append(moments[max(start - 1, 0) : stop + 1].copy())
    return found
