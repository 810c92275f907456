"""A user's own producer and consumer."""

import json
from contextlib import closing

from kafka import KafkaProducer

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
