"""Spans of streams' facts as arrays, kept in a bounded cache until the stream changes."""

from collections.abc import Mapping
from threading import Lock
from typing import NamedTuple

from cachetools import LRUCache
from sqlalchemy import Connection

from winnow.schemas.durations import DAY
from winnow.store.blocks import ENDLESS, Span, read_spans
from winnow.store.lookups import Lookup
from winnow.store.withdrawals import read_withdrawals
from winnow.timeline.facts import Facts, Stream
from winnow.timeline.withdrawals import with_withdrawals

_CACHE_BYTES = 256 << 20
_READ_AHEAD = 45 * DAY
"""A replay's next reads are a little later than its last."""
_LONG = 200 * DAY
_STATES = Lookup(
    "its_topic text, its_name text",
    "id, revision, packed, withdrawn_at",
    "streams",
    "topic = its_topic AND name = its_name",
)


class Window(NamedTuple):
    """A stream's facts about the times from `first` up to `end`, as they were at `revision`."""

    first: int
    end: int
    revision: int
    facts: Facts

    def covers(self, first: int, end: int) -> bool:
        """Whether it holds all these times."""
        return self.first <= first and end <= self.end


ABSENT = Window(-ENDLESS, ENDLESS, 0, Facts.empty())
"""The window on a stream that the store has never heard of."""


class Windows:
    """A stream has a long window and a short one, so a training does not displace a forecast's."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._cache: LRUCache[tuple[int, bool], Window] = LRUCache(
            _CACHE_BYTES, lambda window: min(window.facts.nbytes + 1000, _CACHE_BYTES)
        )

    def read(
        self, connection: Connection, spans: Mapping[Stream, tuple[int, int]]
    ) -> dict[Stream, Window]:
        """A window that covers each span. The connection must see the store at one moment."""
        names, found, stale = list(spans), dict.fromkeys(spans, ABSENT), []
        for place, id_, revision, packed, withdrawn_at in _STATES.rows(connection, names):
            first, end = map(int, spans[names[place]])
            key = id_, end - first > _LONG
            with self._lock:
                old = self._cache.get(key)
            if old and old.revision == revision:
                if old.covers(first, end):
                    found[names[place]] = old
                    continue
                if first - _READ_AHEAD < old.first < first:  # Or two readers would take turns.
                    first = old.first
            span = Span(id_, first, end + _READ_AHEAD)
            stale.append(
                _Stale(names[place], key, span, revision, packed, withdrawn_at is not None)
            )
        if not stale:
            return found
        read = read_spans(connection, [one.span for one in stale], [one.packed for one in stale])
        taken = read_withdrawals(connection, [one.span for one in stale if one.has_withdrawals])
        for one, facts in zip(stale, read, strict=True):
            if one.span.stream in taken:
                facts = with_withdrawals(facts, taken[one.span.stream])
            found[one.stream] = Window(one.span.first, one.span.end, one.revision, facts)
            with self._lock:
                self._cache[one.key] = found[one.stream]
        return found


class _Stale(NamedTuple):
    """A window that must be read from the store."""

    stream: Stream
    key: tuple[int, bool]
    span: Span
    revision: int
    packed: int
    has_withdrawals: bool
