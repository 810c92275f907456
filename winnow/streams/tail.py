"""Follow a topic."""

from collections.abc import Iterator
from contextlib import closing

from kafka import TopicPartition

from winnow.schemas.errors import UserError
from winnow.schemas.inputs import INPUT_TOPICS
from winnow.schemas.outputs import OUTPUTS
from winnow.schemas.settings import Kafka
from winnow.streams.admin import Admin
from winnow.streams.connection import reaching, reader


def tail(kafka: Kafka, name: str, last: int | None, follow: bool) -> Iterator[bytes]:
    """The `last` values of each partition, or all, and then those that arrive. Joins no group."""
    name = name.removeprefix(kafka.topic(""))
    if name not in (*OUTPUTS, *INPUT_TOPICS):
        raise UserError(f"{name!r} is not one of {', '.join((*OUTPUTS, *INPUT_TOPICS))}.")
    with closing(Admin(kafka)) as admin:
        admin.ensure_topics()
        firsts, ends, _ = admin.extents([kafka.topic(name)])
    with reaching(kafka), closing(reader(kafka)) as consumer:
        partitions = [TopicPartition(*partition) for partition in ends]
        consumer.assign(partitions)
        for partition in partitions:
            wanted = 0 if last is None else ends[partition] - last
            consumer.seek(partition, max(firsts[partition], wanted))
        while follow or any(consumer.position(p) < ends[p] for p in partitions):
            for records in consumer.poll(timeout_ms=500).values():
                yield from (record.value or b"null" for record in records)
