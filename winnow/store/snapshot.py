"""The facts that a batch of steps reads, fetched together and then answered from memory."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from winnow.store.arrivals import Lull, last_of, next_of
from winnow.store.windows import ABSENT, Window
from winnow.timeline.arrays import Ints
from winnow.timeline.facts import Facts, Stream
from winnow.timeline.source import Revision

if TYPE_CHECKING:
    from winnow.store.facts import FactReader


class Snapshot:
    """A `FactSource` for one batch of steps. What its windows do not cover, it asks the store.

    It keeps its answers, so it is not to be used for longer than the batch.
    """

    def __init__(self, store: "FactReader", windows: Mapping[Stream, Window]) -> None:
        self._store, self._windows = store, windows
        self._lulls = {s: Lull() for s, window in windows.items() if window is ABSENT}
        self._moments_asked: set[int] = set()

    def read(self, stream: Stream, first: int, end: int) -> Facts:
        window = self._windows.get(stream)
        if window and window.covers(first, end):
            return window.facts.between(first, end)
        return self._store.read(stream, first, end)

    def outline(self, stream: Stream, end: int, as_of: int) -> Ints:
        return self._store.outline(stream, end, as_of)

    def revisions(self) -> dict[Stream, Revision]:
        return self._store.revisions()

    def next_arrival(self, among: Iterable[Stream], after: int) -> int | None:
        return next_of(self._lulls_around(among, after))

    def last_arrival(self, among: Iterable[Stream], as_of: int) -> int | None:
        return last_of(self._lulls_around(among, as_of))

    def arrivals(self, stream: Stream, as_of: int, most: int) -> Ints:
        return self._store.arrivals(stream, as_of, most)

    def _lulls_around(self, among: Iterable[Stream], moment: int) -> list[Lull]:
        """Steps that run together mostly ask about one moment, so one asks for them all.

        Where each has a moment of its own, that would be wasted. So after the first question, it
        is done only for a moment that comes up again.
        """

        def unknown(streams: Iterable[Stream]) -> set[Stream]:
            return {s for s in streams if not (s in self._lulls and self._lulls[s].holds(moment))}

        among = list(among)
        if missing := unknown(among):
            if not self._moments_asked or moment in self._moments_asked:
                missing |= unknown(self._windows)
            self._moments_asked.add(moment)
            self._lulls |= self._store.lulls(missing, moment)
        return [self._lulls[stream] for stream in among]
