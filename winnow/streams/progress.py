"""Whether ingest has caught up, told from the broker's end offsets and those in the store."""

import time
from collections.abc import Iterable
from threading import Lock

from winnow.store.offsets import Positions
from winnow.store.store import Store
from winnow.streams.admin import Admin

_MOST_MARKERS, _STALLED_SECONDS = 64, 1.0


class IngestProgress:
    """The progress of all workers together. Its methods block."""

    def __init__(self, admin: Admin, store: Store, topics: Iterable[str]) -> None:
        self._admin, self._store, self._topics = admin, store, list(topics)
        self._lock = Lock()
        self._goal: tuple[float, Positions] | None = None
        self._stalled: dict[tuple[tuple[str, int], int], float] = {}
        self.through = 0.0
        """Every record that was sent before this moment is in the store."""
        self.lag: Positions = {}
        self.checked_at = 0.0

    def positions(self) -> tuple[Positions, Positions]:
        """Where each partition is to be read from, and where it ends."""
        with self._lock:
            # The store first: asked later, it could rightly be past the ends that were seen.
            stored = self._store.offsets.read()
            firsts, ends = self._admin.extents(self._topics)
        for partition, end in ends.items():
            if stored.get(partition, 0) > end:  # The topic has been deleted and made again.
                self._store.offsets.forget(*partition)
                del stored[partition]
        return {p: max(first, stored.get(p, 0)) for p, first in firsts.items()}, ends

    def reached(self, goal: Positions) -> bool:
        """Whether ingest has come this far."""
        return _reached(self.refresh(), goal)

    def refresh(self) -> Positions:
        """Return the positions anew. A goal stands until it is met, however busy the feed."""
        asked_at = time.time()
        positions, ends = self.positions()
        self._pass_markers(positions, ends, asked_at)
        self.lag = {partition: end - positions[partition] for partition, end in ends.items()}
        self.checked_at = asked_at
        for goal in (self._goal, (asked_at, ends)):
            self._goal = goal
            if goal is not None:
                if not _reached(positions, goal[1], ends):
                    break
                self.through, self._goal = goal[0], None
        return positions

    def _pass_markers(self, positions: Positions, ends: Positions, now: float) -> None:
        """A transaction ends with a marker that no agent sees, so its offset is never stored."""
        behind = [(p, at) for p, at in positions.items() if 0 < ends[p] - at <= _MOST_MARKERS]
        self._stalled = stalled = {place: self._stalled.get(place, now) for place in behind}
        for (partition, at), since in list(stalled.items()):
            if now - since > _STALLED_SECONDS:
                stalled[partition, at] = now
                if not self._admin.holds_records(partition, at, ends[partition]):
                    self._store.ingest([], reached={partition: ends[partition]})


def _reached(positions: Positions, goal: Positions, ends: Positions | None = None) -> bool:
    return all(positions[p] >= min(at, (ends or goal)[p]) for p, at in goal.items())
