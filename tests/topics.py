"""A user's own producer and consumer."""

import json
from contextlib import closing

from kafka import KafkaAdminClient, KafkaProducer

from winnow.schemas.settings import Kafka
from winnow.streams.admin import Admin
from winnow.streams.tail import tail


def send(kafka, topic, *values):
    """Without keys, so that a series is spread over the partitions."""
    with closing(Admin(Kafka(**kafka))) as admin:
        admin.ensure_topics()
    with closing(KafkaProducer(bootstrap_servers=kafka["bootstrap"])) as producer:
        receipts = [
            producer.send(
                f"{kafka['prefix']}.{topic}",
                value if isinstance(value, bytes | None) else json.dumps(value).encode(),
                key=b"null" if value is None else None,
            )
            for value in values
        ]
        for receipt in receipts:
            receipt.get()


def received(kafka, topic):
    """A topic's messages in time order, without repeats, which must have the same body."""
    messages = {}
    for message in map(json.loads, tail(Kafka(**kafka), topic, None, follow=False)):
        assert messages.setdefault(message["id"], message) == message
    return in_order(messages.values())


def in_order(messages):
    return sorted(messages, key=lambda message: (message["issued_at"] or "", message["id"]))


def produce(kafka, topic, value, key=None, stamp_ms=None, partition=None, **options):
    """One record, to a topic by its whole name, as a producer with these options would send it."""
    raw = value if isinstance(value, bytes) else json.dumps(value).encode()
    with closing(KafkaProducer(bootstrap_servers=kafka["bootstrap"], **options)) as producer:
        producer.send(topic, raw, key, partition=partition, timestamp_ms=stamp_ms).get(30)


def create(kafka, topic, **options):
    with closing(KafkaAdminClient(bootstrap_servers=kafka["bootstrap"])) as admin:
        admin.create_topics({topic: {"num_partitions": 1} | options}, wait_for_metadata=True)


def delete(kafka, topic):
    with closing(KafkaAdminClient(bootstrap_servers=kafka["bootstrap"])) as admin:
        admin.delete_topics([topic])
