"""Read a store that gets no more facts, as in a replay, without asking it what has changed."""

from collections.abc import Iterable, Mapping

from cachetools import LRUCache
from sqlalchemy import Engine

from winnow.schemas.durations import EVER
from winnow.store.arrivals import Lull
from winnow.store.facts import FactReader
from winnow.store.windows import Window
from winnow.timeline.arrays import Ints
from winnow.timeline.facts import Stream

_KEPT_BYTES = 64 << 20


class UnchangingFacts(FactReader):
    """It keeps all of each stream's arrivals, and the facts that it last read of each."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._all_arrivals: dict[Stream, Ints] = {}
        self._last: LRUCache[Stream, Window] = LRUCache(
            _KEPT_BYTES, lambda window: min(window.nbytes, _KEPT_BYTES)
        )

    def lulls(self, among: Iterable[Stream], moment: int) -> dict[Stream, Lull]:
        return {stream: Lull.around(moment, self._arrivals_of(stream)) for stream in among}

    def arrivals(self, stream: Stream, as_of: int, most: int) -> Ints:
        every = self._arrivals_of(stream)
        return every[: every.searchsorted(as_of, side="right")][-most:]

    def _arrivals_of(self, stream: Stream) -> Ints:
        if stream not in self._all_arrivals:
            self._all_arrivals[stream] = super().arrivals(stream, EVER, most=EVER)
        return self._all_arrivals[stream]

    def _read(self, spans: Mapping[Stream, tuple[int, int]]) -> dict[Stream, Window]:
        kept = {s: w for s, span in spans.items() if (w := self._last.get(s)) and w.covers(*span)}
        if len(kept) < len(spans):
            read = super()._read({s: span for s, span in spans.items() if s not in kept})
            self._last.update(read)
            kept |= read
        return kept
