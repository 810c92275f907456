"""The ingest agent: records in, facts and dead letters stored."""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from winnow.feeds.known_times import origin_of
from winnow.feeds.letters import Origin
from winnow.feeds.records import FAULT_OF_WINNOW, Record, Records
from winnow.feeds.registry import RegistryAway
from winnow.schemas.outputs import DeadLetter
from winnow.store.database import DATABASE_AWAY, cause_of
from winnow.store.health import Trouble
from winnow.store.offsets import Positions
from winnow.store.store import Store
from winnow.streams import troubles
from winnow.streams.app import batches
from winnow.streams.feed import RETAKEN
from winnow.streams.metrics import Metrics
from winnow.streams.patience import leaving_on_error, patiently
from winnow.timeline.facts import Fact

log = logging.getLogger(__name__)

_RECORDS_AT_ONCE = 2000
_BYTES_AT_ONCE = 2 << 20


class Ingest:
    """With `limit`, as on a simulated clock, records from those offsets on are left for later.

    `identities` are Kafka's ids of the topics, as they were when the worker began to read them.
    A record that is not yet stored came after its topic's moment in `through`.
    """

    def __init__(
        self,
        records: Records,
        store: Store,
        metrics: Metrics,
        identities: Mapping[str, str],
        limit: Positions | None,
        through: Mapping[str, float],
        on_stored: Callable[[], None],
    ) -> None:
        self._records, self._store, self._metrics = records, store, metrics
        self._identities, self._limit, self._through = identities, limit, through
        self._on_stored = on_stored
        self._waiting: dict[str, Any] = {}
        """For each topic whose registry is away, its first record that was passed over."""
        self.must_rewind = False
        """Whether the worker has to start again, to read from the store's offsets."""

    async def agent(self, stream: Any) -> None:
        """Events are acknowledged only once they are in the store, or will be read again."""
        with leaving_on_error():
            async for records in batches(stream, _RECORDS_AT_ONCE, apart=0.05):
                now = time.time()
                for batch in _bounded(list(filter(self._wanted, records))):
                    await patiently(self.store_records, batch, now)
                self._on_stored()

    async def wait_for_registries(self) -> None:
        """Until cancelled. To wait within the agent would hold up every other topic."""
        while True:
            await asyncio.sleep(1)
            for record in list(self._waiting.values()):
                if await asyncio.to_thread(self._decode, [record], time.time(), {}):
                    self.must_rewind = True

    def _wanted(self, record: Any) -> bool:
        return self._limit is None or record.offset < self._limit.get(record.tp, 0)

    def store_records(self, records: Sequence[Any], now: float) -> None:
        """Each ends as facts or dead letters, or waits for its registry. They were read `now`."""
        through, stored = dict(self._through), self._store.offsets.read()
        by_topic = defaultdict(list)
        for record in records:
            # After a rebalance, another worker may have been quicker.
            if record.offset >= stored.get(record.tp, 0) and record.topic not in self._waiting:
                by_topic[record.topic].append(record)
        decoded = [one for own in by_topic.values() for one in self._decode(own, now, through)]
        if decoded and self._failure(decoded):
            for record, results in decoded:
                if error := self._failure([(record, results)]):
                    reason = f"{FAULT_OF_WINNOW}: {cause_of(error)}"
                    origin = _origin(record, now, through)
                    self._write(
                        [
                            (
                                record,
                                [self._records.refused(record.topic, record.value, origin, reason)],
                            )
                        ]
                    )

    def _decode(
        self, records: Sequence[Any], now: float, through: Mapping[str, float]
    ) -> list[tuple[Any, list[Fact | DeadLetter]]]:
        """One topic's records with what they say, up to the first whose registry is away."""
        topic, decoded = records[0].topic, []
        own = [Record(one.value, _origin(one, now, through), one.key) for one in records]
        try:
            for record, said in zip(records, self._records.decode_all(topic, own), strict=True):
                decoded.append((record, said))
        except RegistryAway as away:
            self._waiting[topic] = records[len(decoded)]
            troubles.report((self, topic), Trouble("registry", topic, str(away)))
        return decoded

    def _failure(self, decoded: Sequence[tuple[Any, list[Any]]]) -> Exception | None:
        """Store these records, or say what in them the database would not take."""
        try:
            self._write(decoded)
        except DATABASE_AWAY:
            raise
        except Exception as error:
            log.exception("Could not store %d records", len(decoded))
            return error
        return None

    def _write(self, decoded: Sequence[tuple[Any, list[Any]]]) -> None:
        results = [result for _, own in decoded for result in own]
        facts = [result for result in results if isinstance(result, Fact)]
        letters = [result for result in results if isinstance(result, DeadLetter)]
        reached = {(record.topic, record.partition): record.offset + 1 for record, _ in decoded}
        if not self._store.ingest(facts, letters, reached, self._identities):
            self.must_rewind = True
        for topic, count in Counter(fact.stream.topic for fact in facts).items():
            self._metrics.facts.labels(topic).inc(count)
        for letter in letters:
            self._metrics.dead_letters.labels(letter.topic).inc()


def _origin(record: Any, now: float, through: Mapping[str, float]) -> Origin:
    where = f"{record.topic}, partition {record.partition}, offset {record.offset}"
    is_retaken = RETAKEN in dict(record.headers or ())
    not_before = 0 if is_retaken else min(through.get(record.topic, 0), now)
    return origin_of(where, record.offset, round(record.timestamp * 1000), now, not_before)


def _bounded(records: Sequence[Any]) -> Iterator[Sequence[Any]]:
    """Split a batch of large arrays, so that no transaction keeps a step waiting for long."""
    first = size = 0
    for end, record in enumerate(records, 1):
        size += len(record.value or b"")
        if size >= _BYTES_AT_ONCE or end == len(records):
            yield records[first:end]
            first, size = end, 0
