"""Write facts, and ask what is known of each stream."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from pydantic_core import to_json
from sqlalchemy import Connection, Engine, Executable, bindparam, func, select

from winnow.schemas.durations import DAY
from winnow.store.database import upsert
from winnow.store.tables import facts, streams
from winnow.store.windows import Windows
from winnow.timeline.arrays import Ints
from winnow.timeline.facts import Fact, Facts, Stream, checksum

_NAMED = (streams.c.topic == bindparam("topic")) & (streams.c.name == bindparam("name"))
_ITS_FACTS = facts.c.stream == select(streams.c.id).where(_NAMED).scalar_subquery()
_STATE = select(streams.c.id, streams.c.revision).where(_NAMED)
_REVISIONS = select(*streams.c["topic", "name", "revision", "backfills"])
_ARRIVAL, _WHEN = facts.c.available_at, bindparam("when", type_=facts.c.available_at.type)
_NEXT = select(func.min(_ARRIVAL)).where(_ITS_FACTS, _WHEN < _ARRIVAL)
_LAST = select(func.max(_ARRIVAL)).where(_ITS_FACTS, _WHEN >= _ARRIVAL)


class Revision(NamedTuple):
    """Counts that grow when a stream gets facts, and when it gets old ones."""

    batches: int = 0
    backfills: int = 0


def add_facts(connection: Connection, new: Sequence[Fact]) -> None:
    """Store each fact once. Of two that differ only in their values, the later sent stays."""
    state = _revised(connection, new)
    rows = [
        (state[stream][0], time, known_at, issued_at, part, checksum(*values),
         sent_ms, position, state[stream][1], to_json(values).decode())
        for stream, time, known_at, values, issued_at, part, sent_ms, position in new
    ]  # fmt: skip
    connection.exec_driver_sql(_insert("?" if connection.engine.name == "sqlite" else "%s"), rows)


@cache
def _insert(mark: str) -> str:
    """As plain SQL, since binding names to each row would take longer than storing it."""
    replaced = [column.name for column in facts.c if not column.primary_key]
    return (
        f"INSERT INTO facts ({', '.join(facts.c.keys())}) "
        f"VALUES ({', '.join([mark] * len(facts.c))}) "
        f"ON CONFLICT ({', '.join(column.name for column in facts.primary_key)}) "
        f"DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in replaced)} "
        "WHERE (excluded.sent_ms, excluded.position) > (facts.sent_ms, facts.position)"
    )


def _revised(connection: Connection, new: Sequence[Fact]) -> dict[tuple[str, str], tuple[int, int]]:
    """Count a batch on each stream that it touches, and return their ids and revisions."""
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
    return {(row.topic, row.name): (row.id, row.revision) for row in connection.execute(named)}


class FactReader:
    """Reads of facts."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._windows = Windows()

    def read(self, stream: Stream, first: int, end: int) -> Facts:
        """Every version of the facts about times from `first` up to `end`, whenever known."""
        with self._engine.connect() as connection:
            state = connection.execute(_STATE, stream._asdict()).first()
            if state is None:
                return Facts.empty()
            return self._windows.read(connection, state.id, state.revision, first, end)

    def outline(self, stream: Stream, end: int, as_of: int) -> Ints:
        """The first and last time of each UTC day before `end`, which touch every local day."""
        time = facts.c.time
        query = select(func.min(time), func.max(time)).group_by(time // DAY)
        query = query.where(_ITS_FACTS, time < end, as_of >= _ARRIVAL)
        with self._engine.connect() as connection:
            return np.array(connection.execute(query, stream._asdict()).all(), np.int64).ravel()

    def revisions(self) -> dict[Stream, Revision]:
        """The revision of each stream that has facts."""
        with self._engine.connect() as connection:
            rows = connection.execute(_REVISIONS).all()
        return {Stream(topic, name): Revision(new, old) for topic, name, new, old in rows}

    def next_arrival(self, among: Iterable[Stream], after: int) -> int | None:
        """The first moment after `after` at which one of these streams had news."""
        return min(self._each(_NEXT, among, after).values(), default=None)

    def last_arrival(self, among: Iterable[Stream], as_of: int) -> int | None:
        """The last such moment up to `as_of`."""
        return max(self.last_arrivals(among, as_of).values(), default=None)

    def last_arrivals(self, among: Iterable[Stream], as_of: int) -> dict[Stream, int]:
        """The same for each stream that has had news."""
        return self._each(_LAST, among, as_of)

    def _each(self, query: Executable, among: Iterable[Stream], when: int) -> dict[Stream, int]:
        with self._engine.connect() as connection:
            found = {s: connection.scalar(query, s._asdict() | {"when": when}) for s in among}
        return {stream: time for stream, time in found.items() if time is not None}
