"""Follow a topic."""

import sys
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from kafka import TopicPartition
from pydantic_core import to_json

from winnow.feeds.wire import Wire
from winnow.schemas.errors import UserError
from winnow.schemas.inputs import INPUT_TOPICS
from winnow.schemas.outputs import OUTPUTS
from winnow.schemas.settings import Kafka, Settings
from winnow.streams.admin import Admin
from winnow.streams.connection import reaching, reader


def tail(kafka: Kafka, name: str, last: int | None, follow: bool) -> Iterator[bytes]:
    """The values of one of winnow's topics."""
    name = name.removeprefix(kafka.topic(""))
    if name not in (*OUTPUTS, *INPUT_TOPICS):
        choices = ", ".join((*OUTPUTS, *INPUT_TOPICS))
        raise UserError(f"{name!r} is not one of {choices}, nor a `from` under [[streams]].")
    with closing(Admin(kafka)) as admin:
        if not admin.describe([kafka.topic(name)]):
            admin.ensure_topics(with_offers=True)
    return (record.value or b"null" for record in _records(kafka, kafka.topic(name), last, follow))


def tail_stream(settings: Settings, topic: str, last: int | None, follow: bool) -> Iterator[bytes]:
    """The values of a `[[streams]]` topic as its mapping sees them, in JSON."""
    wire = Wire(settings, topic)
    for record in _records(settings.kafka, topic, last, follow):
        try:
            yield to_json((record.value and wire.parse(record.value, record.key)) or None)
        except ValueError as error:
            print(f"Partition {record.partition}, offset {record.offset}: {error}", file=sys.stderr)


def _records(kafka: Kafka, topic: str, last: int | None, follow: bool) -> Iterator[Any]:
    """The `last` of each partition, or all, and then those that arrive. Joins no group."""
    with closing(Admin(kafka)) as admin, reaching(kafka), closing(reader(kafka)) as consumer:
        if (found := admin.describe([topic]).get(topic)) is None or not found.may("READ"):
            why = "has no" if found is None else "denies READ on the"
            raise UserError(f"Kafka at {kafka.bootstrap} {why} topic {topic!r}.")
        firsts, ends, _ = admin.extents([topic])
        partitions = [TopicPartition(*partition) for partition in ends]
        consumer.assign(partitions)
        for partition in partitions:
            wanted = 0 if last is None else ends[partition] - last
            consumer.seek(partition, max(firsts[partition], wanted))
        while follow or any(consumer.position(p) < ends[p] for p in partitions):
            for records in consumer.poll(timeout_ms=500).values():
                yield from records
