"""Ask what is known of each stream."""

from collections.abc import Iterable

import numpy as np
from sqlalchemy import Engine, Executable, bindparam, func, select

from winnow.schemas.durations import DAY
from winnow.store.tables import facts, streams
from winnow.store.windows import Windows
from winnow.store.withdrawals import read_withdrawals
from winnow.timeline.arrays import Ints
from winnow.timeline.facts import Facts, Stream
from winnow.timeline.source import Revision
from winnow.timeline.withdrawals import with_withdrawals

_NAMED = (streams.c.topic == bindparam("topic")) & (streams.c.name == bindparam("name"))
_ITS_FACTS = facts.c.stream == select(streams.c.id).where(_NAMED).scalar_subquery()
_STATE = select(*streams.c["id", "revision", "withdrawn_at"]).where(_NAMED)
_REVISIONS = select(*streams.c["topic", "name", "revision", "backfills", "withdrawn_at"])
_ARRIVAL, _WHEN = facts.c.available_at, bindparam("when", type_=facts.c.available_at.type)
_NEXT = select(func.min(_ARRIVAL)).where(_ITS_FACTS, _WHEN < _ARRIVAL)
_LAST = select(func.max(_ARRIVAL)).where(_ITS_FACTS, _WHEN >= _ARRIVAL)


class FactReader:
    """The store's `FactSource`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._windows = Windows()

    def read(self, stream: Stream, first: int, end: int) -> Facts:
        """Every version of the facts about times from `first` up to `end`, whenever known."""
        with self._engine.connect() as connection:
            state = connection.execute(_STATE, stream._asdict()).first()
            if state is None:
                return Facts.empty()
            found = self._windows.read(connection, state.id, state.revision, first, end)
            if state.withdrawn_at is None:
                return found
            return with_withdrawals(found, read_withdrawals(connection, state.id, first, end))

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
        return {Stream(t, n): Revision(new, old, taken or 0) for t, n, new, old, taken in rows}

    def next_arrival(self, among: Iterable[Stream], after: int) -> int | None:
        """The first moment after `after` at which one of these streams had news."""
        return min(self._each(_NEXT, among, after).values(), default=None)

    def last_arrival(self, among: Iterable[Stream], as_of: int) -> int | None:
        """The last such moment up to `as_of`."""
        return max(self.last_arrivals(among, as_of).values(), default=None)

    def last_arrivals(self, among: Iterable[Stream], as_of: int) -> dict[Stream, int]:
        """The same for each stream that has had news."""
        return self._each(_LAST, among, as_of)

    def arrivals(self, stream: Stream, as_of: int, most: int) -> Ints:
        """The last moments up to `as_of` at which a stream had news, oldest first."""
        query = select(_ARRIVAL).distinct().where(_ITS_FACTS, as_of >= _ARRIVAL)
        with self._engine.connect() as connection:
            found = connection.scalars(
                query.order_by(_ARRIVAL.desc()).limit(most), stream._asdict()
            )
            return np.array(found.all(), np.int64)[::-1]

    def _each(self, query: Executable, among: Iterable[Stream], when: int) -> dict[Stream, int]:
        with self._engine.connect() as connection:
            found = {s: connection.scalar(query, s._asdict() | {"when": when}) for s in among}
        return {stream: time for stream, time in found.items() if time is not None}
