"""Read a store that gets no more facts, as in a replay, without asking it what has changed."""

from collections.abc import Iterable, Mapping

from cachetools import LRUCache
from sqlalchemy import Engine

from winnow.store.arrivals import Lull
from winnow.store.facts import FactReader
from winnow.store.windows import Window
from winnow.timeline.facts import Stream

_KEPT_BYTES = 64 << 20


class UnchangingFacts(FactReader):
    """It keeps each stream's last answers, which a replay's next step mostly wants again."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self._lulls: dict[Stream, Lull] = {}
        self._last: LRUCache[Stream, Window] = LRUCache(
            _KEPT_BYTES, lambda window: min(window.facts.nbytes + 1000, _KEPT_BYTES)
        )

    def lulls(self, among: Iterable[Stream], moment: int) -> dict[Stream, Lull]:
        streams, kept = list(among), self._lulls
        if unknown := [s for s in streams if not (s in kept and kept[s].holds(moment))]:
            kept |= super().lulls(unknown, moment)
        return {stream: kept[stream] for stream in streams}

    def _read(self, spans: Mapping[Stream, tuple[int, int]]) -> dict[Stream, Window]:
        kept = {s: w for s, span in spans.items() if (w := self._last.get(s)) and w.covers(*span)}
        if len(kept) < len(spans):
            read = super()._read({s: span for s, span in spans.items() if s not in kept})
            self._last.update(read)
            kept |= read
        return kept
