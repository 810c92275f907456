"""See that the outbox is sent, for a command that cannot count on a worker."""

import time
from contextlib import closing
from uuid import uuid4

from winnow.schemas.settings import Kafka
from winnow.store.messages import FORECAST_TOPICS
from winnow.store.store import Store
from winnow.streams.connection import reaching, writer

RELAY = "relay"
"""The task whose lease lets one process at a time send, so that messages keep their order."""
RELAY_LEASE_SECONDS = 10


def deliver(kafka: Kafka, store: Store, message_id: str) -> None:
    """Return once Kafka has this forecast and its bids, by a worker's hand or ours."""
    name = uuid4().hex
    store.cursors.begin([RELAY], 1)
    turn = store.cursors.read([RELAY])[RELAY]
    with reaching(kafka), closing(writer(kafka)) as producer:
        try:
            while store.messages.is_waiting(message_id):
                if not store.cursors.lease(turn, name, int(time.time()), RELAY_LEASE_SECONDS):
                    time.sleep(0.1)
                    continue
                batch = store.messages.unsent(topics=FORECAST_TOPICS)
                receipts = [
                    producer.send(
                        kafka.topic(m.topic), m.body.encode(), m.series and m.series.encode()
                    )
                    for m in batch
                ]
                for receipt in receipts:
                    receipt.get()
                store.messages.mark_sent(batch)
        finally:
            store.cursors.release(name)
