"""Write facts, and read them back as arrays from a bounded cache."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from threading import Lock
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from cachetools import LRUCache
from pydantic_core import from_json, to_json
from sqlalchemy import ColumnElement, Connection, Engine, bindparam, func, select, tuple_

from winnow.schemas.durations import DAY
from winnow.store.database import upsert
from winnow.store.tables import facts, streams
from winnow.timeline.facts import Fact, Facts, Stream

_CACHE_BYTES = 256 << 20
_READ_AHEAD = 45 * DAY
_NUMBERS = ("time", "available_at", "sent_ms", "position", "issued_at")
_STATE = select(streams.c.id, streams.c.revision).where(
    streams.c.topic == bindparam("topic"), streams.c.name == bindparam("name")
)


class Revision(NamedTuple):
    """Counts that grow when a stream gets facts, and when it gets old ones."""

    batches: int = 0
    backfills: int = 0


class _Window(NamedTuple):
    first: int
    end: int
    revision: int
    facts: Facts


@lru_cache(maxsize=4096)
def _checksum(*names: str) -> int:
    return crc32("\0".join(sorted(names)).encode())


def add_facts(connection: Connection, new: Sequence[Fact]) -> None:
    """Store each fact once. Of two that differ only in their values, the later sent stays."""
    backfilled = {fact.stream for fact in new if fact.available_at < fact.sent_ms // 1000 - DAY}
    # In one order, so that two workers' row locks cannot cross.
    touched = sorted({fact.stream for fact in new})
    count = upsert(connection, streams)
    connection.execute(
        count.on_conflict_do_update(
            index_elements=["topic", "name"],
            set_={
                "revision": streams.c.revision + 1,
                "backfills": streams.c.backfills + count.excluded.backfills,
            },
        ),
        [s._asdict() | {"revision": 1, "backfills": int(s in backfilled)} for s in touched],
    )
    named = select(streams).where(streams.c.name.in_({stream.name for stream in touched}))
    state = {(row.topic, row.name): (row.id, row.revision) for row in connection.execute(named)}
    insert = upsert(connection, facts)
    later = insert.excluded
    connection.execute(
        insert.on_conflict_do_update(
            index_elements=list(facts.primary_key),
            set_={name: later[name] for name in ("sent_ms", "position", "revision", "body")},
            where=tuple_(later.sent_ms, later.position) > tuple_(facts.c.sent_ms, facts.c.position),
        ),
        [
            {
                "stream": state[fact.stream][0],
                "revision": state[fact.stream][1],
                "time": fact.time,
                "available_at": fact.available_at,
                "issued_at": fact.issued_at,
                "part": fact.part,
                "shape": _checksum(*fact.values),
                "sent_ms": fact.sent_ms,
                "position": fact.position,
                "body": to_json(fact.values).decode(),
            }
            for fact in new
        ],
    )


class FactReader:
    """Reads of facts. A cached window is topped up with whatever came since it was read."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._lock = Lock()
        self._windows: LRUCache[Stream, _Window] = LRUCache(
            _CACHE_BYTES, lambda window: min(window.facts.nbytes + 1000, _CACHE_BYTES)
        )

    def read(self, stream: Stream, first: int, end: int) -> Facts:
        """Every version of the facts about times from `first` up to `end`, whenever known."""
        with self._engine.connect() as connection:
            state = connection.execute(_STATE, stream._asdict()).first()
            if state is None:
                return Facts.empty()
            with self._lock:
                window = self._windows.get(stream)
            window = _topped_up(connection, state.id, state.revision, window, first, end)
        with self._lock:
            self._windows[stream] = window
        return window.facts.between(first, end)

    def revisions(self) -> dict[Stream, Revision]:
        """The revision of each stream that has facts."""
        with self._engine.connect() as connection:
            rows = connection.execute(select(streams)).all()
        return {Stream(row.topic, row.name): Revision(row.revision, row.backfills) for row in rows}

    def next_arrival(self, among: Iterable[Stream], after: int) -> int | None:
        """The first moment after `after` at which one of these streams had news."""
        column = facts.c.available_at
        return min(self._each(among, func.min(column), column > after), default=None)

    def last_arrival(self, among: Iterable[Stream], as_of: int) -> int | None:
        """The last such moment up to `as_of`."""
        column = facts.c.available_at
        return max(self._each(among, func.max(column), column <= as_of), default=None)

    def _each(self, among: Iterable[Stream], extreme: Any, where: ColumnElement[bool]) -> list[int]:
        one = select(extreme).where(facts.c.stream == streams.c.id, where).scalar_subquery()
        query = select(one).where(tuple_(streams.c.topic, streams.c.name).in_(list(among)))
        with self._engine.connect() as connection:
            return [value for value in connection.scalars(query) if value is not None]


def _topped_up(
    connection: Connection, stream: int, revision: int, old: _Window | None, first: int, end: int
) -> _Window:
    if old is None or first > old.end or end < old.first:
        old = _Window(first, first, revision, Facts.empty())
    first, end = min(first, old.first), end + _READ_AHEAD if end > old.end else old.end
    pieces = [
        _fetch(connection, stream, facts.c.time.between(since, until - 1))
        for since, until in ((first, old.first), (old.end, end))
        if since < until
    ]
    if revision != old.revision:
        # Asked by revision alone, so that the database does not scan the window for it.
        news = _fetch(connection, stream, facts.c.revision > old.revision)
        pieces.append(news.take((news.time >= old.first) & (news.time < old.end)))
    return _Window(first, end, revision, Facts.merged([old.facts, *pieces])) if pieces else old


def _fetch(connection: Connection, stream: int, where: ColumnElement[bool]) -> Facts:
    query = select(*facts.c[(*_NUMBERS, "part", "body")]).where(facts.c.stream == stream, where)
    rows = connection.execute(query).all()
    if not rows:
        return Facts.empty()
    *numbers, parts, bodies = zip(*rows, strict=True)
    values = from_json(f"[{','.join(bodies)}]")
    return Facts(
        **{
            name: np.array(column, np.int64) for name, column in zip(_NUMBERS, numbers, strict=True)
        },
        part=np.array([_checksum(part) for part in parts], np.int64),
        values={
            name: np.array([row.get(name, np.nan) for row in values], float)
            for name in set().union(*values)
        },
    )
