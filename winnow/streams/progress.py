"""Whether ingest has caught up, told from the broker's end offsets and those in the store."""

import logging
import time
from collections.abc import Iterable
from contextlib import suppress
from threading import Lock

from winnow.forecaster.state import Key, Value
from winnow.schemas.errors import UserError
from winnow.store.offsets import Positions
from winnow.store.store import Store
from winnow.streams.admin import Admin, Extents

log = logging.getLogger(__name__)

_FEW_MARKERS = 64
_STALLED_SECONDS, _STALLED_FAR_SECONDS = 1.0, 10.0


class Ingested(Value):
    """How far ingest had come when a worker last said so."""

    stored_as = "ingested"

    through: dict[str, float]


class IngestProgress:
    """The progress of all workers together. Its methods block."""

    def __init__(self, admin: Admin, store: Store, topics: Iterable[str]) -> None:
        self._admin, self._store, self._topics = admin, store, list(topics)
        self._lock = Lock()
        self._goals: dict[str, tuple[float, Positions]] = {}
        self._probed: dict[tuple[tuple[str, int], int], float] = {}
        self._identities: dict[str, str] | None = None
        saved = {
            t: at for one in store.state.every(Ingested).values() for t, at in one.through.items()
        }
        self.through: dict[str, float] = {topic: saved.get(topic, 0.0) for topic in self._topics}
        """Every record that was sent to a topic before its moment is in the store."""
        self.lag: Positions = {}
        self.expired = 0
        """How many records Kafka deleted before they were stored."""
        self.topics_replaced = False
        self.checked_at = 0.0

    def positions(self) -> tuple[Positions, Positions]:
        """Where each partition is to be read from, and where it ends."""
        with self._lock:
            # The store first: asked later, it could rightly be past the ends that were seen.
            stored = self._store.offsets.read()
            extents = self._admin.extents(self._topics)
            if extents.identities != self._identities:
                self._store.offsets.follow(extents.identities)
                self.topics_replaced = self._identities is not None
                self._identities, stored = extents.identities, self._store.offsets.read()
                extents = self._admin.extents(self._topics)
            self._check(stored, extents)
        return {
            p: max(first, stored.get(p, 0)) for p, first in extents.firsts.items()
        }, extents.ends

    def save(self) -> None:
        """Keep `through` for the next start."""
        self._store.state.put(Key(Ingested, ""), Ingested(through=dict(self.through)))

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
        for topic in self._topics:
            newest = asked_at, {place: end for place, end in ends.items() if place[0] == topic}
            for goal in (self._goals.pop(topic, newest), newest):
                if not _reached(positions, goal[1], ends):
                    self._goals[topic] = goal
                    break
                self.through[topic] = goal[0]
        return positions

    def _check(self, stored: Positions, extents: Extents) -> None:
        for partition, at in list(stored.items()):
            if at > extents.ends.get(partition, at):  # The broker has lost its newest records.
                self._store.offsets.forget(*partition)
                del stored[partition]
            elif (lost := extents.firsts.get(partition, 0) - at) > 0:
                self._store.ingest([], (), {partition: at + lost}, extents.identities)
                self.expired += lost
                log.error("Kafka deleted %d records of %s, partition %d, unread.", lost, *partition)

    def _pass_markers(self, positions: Positions, ends: Positions, now: float) -> None:
        """No agent sees a transaction's marker or aborted records, to store their offsets."""
        behind = [(p, at) for p, at in positions.items() if at < ends[p]]
        self._probed = probed = {place: self._probed.get(place, now) for place in behind}
        for (partition, at), since in sorted(probed.items(), key=lambda entry: entry[1]):
            near = ends[partition] - at <= _FEW_MARKERS
            if now - since > (_STALLED_SECONDS if near else _STALLED_FAR_SECONDS):
                probed[partition, at] = now
                with suppress(UserError):  # The topic may just have been denied or deleted.
                    if self._admin.holds_records(partition, at, ends[partition]):
                        return  # Ingest is only slow, and more probes would slow it further.
                    self._store.ingest([], (), {partition: ends[partition]}, self._identities)


def _reached(positions: Positions, goal: Positions, ends: Positions | None = None) -> bool:
    return all(positions.get(p, at) >= min(at, (ends or goal).get(p, 0)) for p, at in goal.items())
