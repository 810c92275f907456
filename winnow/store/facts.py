"""Ask what is known of each stream."""

from collections.abc import Iterable, Mapping

import numpy as np
from sqlalchemy import Engine, func, select

from winnow.schemas.durations import DAY
from winnow.store.arrivals import Arrivals, Lull, last_of, next_of
from winnow.store.blocks import Span, read_pieces
from winnow.store.database import reading
from winnow.store.snapshot import Snapshot
from winnow.store.stream_states import read_states
from winnow.store.tables import ENDLESS, streams
from winnow.store.windows import Window, Windows
from winnow.timeline.arrays import Ints
from winnow.timeline.facts import Facts, Stream
from winnow.timeline.source import FactSource, Revision

_REVISIONS = select(*streams.c["topic", "name", "revision", "backfills", "withdrawn_at"])
_LAST_RUNS = select(*streams.c["topic", "name", "last_run"]).where(streams.c.last_run > 0)


class FactReader:
    """The store's `FactSource`."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._windows, self._arrivals = Windows(), Arrivals()

    def read(self, stream: Stream, first: int, end: int) -> Facts:
        """Every version of the facts about times from `first` up to `end`, whenever known."""
        return self._read({stream: (first, end)})[stream].facts.between(first, end)

    def snapshot(self, spans: Mapping[Stream, tuple[int, int]]) -> FactSource:
        """A source for one batch of steps, which has read the `(first, end)` of each stream."""
        return Snapshot(self, self._read(spans))

    def outline(self, stream: Stream, end: int, as_of: int) -> Ints:
        """The first and last time of each UTC day before `end`, which touch every local day."""
        with reading(self._engine) as connection:
            ends = [
                _ends_of_days(piece.time[piece.available_at <= as_of])
                for state in read_states(connection, [stream]).values()
                for piece in read_pieces(connection, Span(state, end=end))
            ]
        return _ends_of_days(np.concatenate([np.empty(0, np.int64), *ends]))

    def revisions(self) -> dict[Stream, Revision]:
        """The revision of each stream that has facts."""
        with self._engine.connect() as connection:
            rows = connection.execute(_REVISIONS).all()
        return {Stream(t, n): Revision(new, old, taken or 0) for t, n, new, old, taken in rows}

    def last_runs(self) -> dict[Stream, int]:
        """The latest `issued_at` of each stream that has had runs, even if it was taken back."""
        with self._engine.connect() as connection:
            rows = connection.execute(_LAST_RUNS).all()
        return {Stream(topic, name): run for topic, name, run in rows}

    def newest_arrival(self) -> int | None:
        """When the last fact of any stream became known."""
        query = select(func.max(streams.c.last_known)).where(streams.c.last_known > -ENDLESS)
        with self._engine.connect() as connection:
            return connection.scalar(query)

    def next_arrival(self, among: Iterable[Stream], after: int) -> int | None:
        """The first moment after `after` at which one of these streams had news."""
        return next_of(self.lulls(among, after).values())

    def last_arrival(self, among: Iterable[Stream], as_of: int) -> int | None:
        """The last such moment up to `as_of`."""
        return last_of(self.lulls(among, as_of).values())

    def last_arrivals(self, among: Iterable[Stream], as_of: int) -> dict[Stream, int]:
        """The same for each stream that has had news."""
        lulls = self.lulls(among, as_of)
        return {stream: lull.last for stream, lull in lulls.items() if lull.last is not None}

    def lulls(self, among: Iterable[Stream], moment: int) -> dict[Stream, Lull]:
        """Each stream's last arrival up to `moment` and its next, all read together."""
        with reading(self._engine) as connection:
            return self._arrivals.lulls(connection, among, moment)

    def arrivals(self, stream: Stream, as_of: int, most: int) -> Ints:
        """The last moments up to `as_of` at which a stream had news, oldest first."""
        with reading(self._engine) as connection:
            return self._arrivals.latest(connection, stream, as_of, most)

    def _read(self, spans: Mapping[Stream, tuple[int, int]]) -> dict[Stream, Window]:
        with reading(self._engine) as connection:
            return self._windows.read(connection, spans)


def _ends_of_days(times: Ints) -> Ints:
    """Of some sorted times, the first and the last of each UTC day."""
    days = times // DAY
    edges = np.flatnonzero(np.diff(days, prepend=days[:1] - 1, append=days[-1:] + 1))
    return times[np.c_[edges[:-1], edges[1:] - 1].ravel()]
