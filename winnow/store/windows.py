"""Spans of streams' facts as arrays, kept in a bounded cache until the stream changes."""

from collections.abc import Mapping
from random import Random
from threading import Lock
from typing import NamedTuple

from cachetools import RRCache
from sqlalchemy import Connection

from winnow.schemas.durations import DAY
from winnow.store.blocks import Span, read_spans
from winnow.store.stream_states import read_states
from winnow.store.tables import ENDLESS
from winnow.store.withdrawals import read_withdrawals
from winnow.timeline.facts import Facts, Stream
from winnow.timeline.withdrawals import with_withdrawals

_CACHE_BYTES = 256 << 20
_READ_AHEAD = 45 * DAY
"""A replay's next reads are a little later than its last."""
_LONG = 200 * DAY


class Window(NamedTuple):
    """A stream's facts about the times from `first` up to `end`, as they were at `revision`."""

    first: int
    end: int
    revision: int
    facts: Facts

    @property
    def nbytes(self) -> int:
        """About the memory that it takes, even with no facts."""
        return self.facts.nbytes + 1000

    def covers(self, first: int, end: int) -> bool:
        """Whether it holds all these times."""
        return self.first <= first and end <= self.end


ABSENT = Window(-ENDLESS, ENDLESS, 0, Facts.empty())
"""The window on a stream that the store has never heard of."""


class Windows:
    """A stream has a long window and a short one, so a training does not displace a forecast's."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._cache: RRCache[tuple[int, bool], Window] = RRCache(
            _CACHE_BYTES,
            Random().choice,
            lambda window: min(window.nbytes, _CACHE_BYTES),
        )

    def read(
        self, connection: Connection, spans: Mapping[Stream, tuple[int, int]]
    ) -> dict[Stream, Window]:
        """A window that covers each span. The connection must see the store at one moment."""
        found, stale = dict.fromkeys(spans, ABSENT), {}
        for stream, state in read_states(connection, spans).items():
            first, end = spans[stream]
            key = state.id, end - first > _LONG
            with self._lock:
                old = self._cache.get(key)
            if old and old.revision == state.revision:
                if old.covers(first, end):
                    found[stream] = old
                    continue
                if first - _READ_AHEAD < old.first < first:  # Or two readers would take turns.
                    first = old.first
            stale[stream, key] = Span(state, first, end + _READ_AHEAD)
        wanted = list(stale.values())
        taken = read_withdrawals(connection, wanted)
        for (stream, key), (state, first, end), facts in zip(
            stale, wanted, read_spans(connection, wanted), strict=True
        ):
            if state.id in taken:
                facts = with_withdrawals(facts, taken[state.id])
            found[stream] = Window(first, end, state.revision, facts)
            with self._lock:
                self._cache[key] = found[stream]
        return found
