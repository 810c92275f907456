"""The ingest agent: records in, facts and dead letters stored."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from winnow.feeds.letters import Origin
from winnow.feeds.records import Records
from winnow.schemas.outputs import DeadLetter
from winnow.store.offsets import Positions
from winnow.store.store import Store
from winnow.streams.metrics import Metrics
from winnow.streams.patience import leaving_on_error, patiently
from winnow.timeline.facts import Fact

_RECORDS_AT_ONCE = 2000
_BYTES_AT_ONCE = 2 << 20


class Ingest:
    """With `limit`, as on a simulated clock, records from those offsets on are left for later."""

    def __init__(
        self, records: Records, store: Store, metrics: Metrics, limit: Positions | None
    ) -> None:
        self._records = records
        self._store, self._metrics, self._limit = store, metrics, limit

    async def agent(self, stream: Any) -> None:
        """Events are acknowledged only once they are in the store."""
        with leaving_on_error():
            async for events in stream.noack_take(_RECORDS_AT_ONCE, within=0.05):
                records = [event.message for event in events if self._wanted(event.message)]
                for batch in _bounded(records):
                    await patiently(self._store_records, batch)
                for event in events:
                    event.ack()

    def _wanted(self, record: Any) -> bool:
        return self._limit is None or record.offset < self._limit.get(record.tp, 0)

    def _store_records(self, records: Sequence[Any]) -> None:
        facts, letters, reached = [], [], {}
        for record in records:
            where = f"{record.topic}, partition {record.partition}, offset {record.offset}"
            origin = Origin(where, record.offset, max(0, round(record.timestamp * 1000)))
            for result in self._records.decode(record.topic, record.value, origin):
                if isinstance(result, DeadLetter):
                    letters.append(result)
                else:
                    facts.append(result)
            reached[record.topic, record.partition] = record.offset + 1
        self._store.ingest(facts, letters, reached)
        self._count(facts, letters)

    def _count(self, facts: list[Fact], letters: list[DeadLetter]) -> None:
        for topic, count in Counter(fact.stream.topic for fact in facts).items():
            self._metrics.facts.labels(topic).inc(count)
        for letter in letters:
            self._metrics.dead_letters.labels(letter.topic).inc()


def _bounded(records: Sequence[Any]) -> Iterator[Sequence[Any]]:
    """Split a batch of large arrays, so that no transaction keeps a step waiting for long."""
    first = size = 0
    for end, record in enumerate(records, 1):
        size += len(record.value or b"")
        if size >= _BYTES_AT_ONCE or end == len(records):
            yield records[first:end]
            first, size = end, 0
