"""Spans of one stream's facts as arrays, kept in a bounded cache and topped up."""

from threading import Lock
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache
from pydantic_core import from_json
from sqlalchemy import Connection, Executable, Text, bindparam, func, literal_column, select

from winnow.schemas.durations import DAY, EVER
from winnow.store.tables import facts
from winnow.timeline.facts import Facts, checksum

_CACHE_BYTES = 256 << 20
_READ_AHEAD = 45 * DAY
_LONG = 200 * DAY
_NUMBERS = ("time", "available_at", "sent_ms", "position", "issued_at")
# The database joins a month of rows into two texts. Python objects for each row would be slow.
_LISTS = literal_column(" || ',' || ".join(_NUMBERS), Text), facts.c.body
_ROWS = (
    select(facts.c.part, *(func.aggregate_strings(column, ",") for column in _LISTS))
    .where(facts.c.stream == bindparam("stream"))
    .group_by(facts.c.time // (30 * DAY), facts.c.part)
)
_BY_TIME = _ROWS.where(facts.c.time >= bindparam("first"), facts.c.time < bindparam("end"))
# Its times are in a sum, so that the database does not scan the whole window by them.
_BY_REVISION = _ROWS.where(
    facts.c.revision > bindparam("revision"),
    facts.c.time + 0 >= bindparam("first"),
    facts.c.time + 0 < bindparam("end"),
)


class _Window(NamedTuple):
    first: int
    end: int
    revision: int
    facts: Facts


class Windows:
    """A stream has a long window and a short one, so a forecast never sorts a training's years."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._cache: LRUCache[tuple[int, bool], _Window] = LRUCache(
            _CACHE_BYTES, lambda window: min(window.facts.nbytes + 1000, _CACHE_BYTES)
        )

    def read(
        self, connection: Connection, stream: int, revision: int, first: int, end: int
    ) -> Facts:
        """The facts about times from `first` up to `end`, of a stream that is at `revision`."""
        key = stream, end - first > _LONG
        with self._lock:
            window = self._cache.get(key)
        if window is None or first > window.end or end < window.first:
            window = _Window(first, first, revision, Facts.empty())
        elif window.first < (oldest := first - max(_LONG, end - first) // 2) - _READ_AHEAD:
            window = window._replace(first=oldest, facts=window.facts.between(oldest, window.end))
        window = _topped_up(connection, stream, revision, window, first, end)
        with self._lock:
            self._cache[key] = window
        return window.facts.between(first, end)


def _topped_up(
    connection: Connection, stream: int, revision: int, old: _Window, first: int, end: int
) -> _Window:
    first, end = min(first, old.first), end + _READ_AHEAD if end > old.end else old.end
    pieces = []
    for since, until in ((first, old.first), (old.end, end)):
        if since < until:
            pieces += _fetch(connection, _BY_TIME, stream=stream, first=since, end=until)
    if revision != old.revision:
        span = {"first": old.first, "end": old.end}
        pieces += _fetch(connection, _BY_REVISION, stream=stream, revision=old.revision, **span)
    return _Window(
        first, end, revision, Facts.merged([old.facts, *pieces]) if pieces else old.facts
    )


def _fetch(connection: Connection, query: Executable, **values: int) -> list[Facts]:
    pieces = []
    for part, numbers, bodies in connection.execute(query, values):
        fields = from_json(f"[{bodies}]")
        columns = np.fromstring(numbers, np.int64, sep=",").reshape(len(fields), -1).T
        named = {
            name: np.array([row.get(name, np.nan) for row in fields], float)
            for name in set().union(*fields)
        }
        parts, never = np.full(len(fields), checksum(part)), np.full(len(fields), EVER)
        by_name = dict(zip(_NUMBERS, columns, strict=True))
        pieces.append(Facts(**by_name, part=parts, withdrawn_at=never, values=named))
    return pieces
