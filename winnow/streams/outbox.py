"""Send the outbox: the rules that all senders keep, and a sender for commands with no worker."""

import time
from collections.abc import Sequence
from contextlib import closing
from typing import Any, NamedTuple
from uuid import uuid4

from kafka.errors import KafkaError

from winnow.schedule.cursor import Cursor
from winnow.schemas.settings import Kafka
from winnow.store.messages import FORECAST_TOPICS, Outgoing
from winnow.store.store import Store
from winnow.streams.connection import reaching, writer

RELAY = "relay"
"""The task whose lease lets one process at a time send, so that messages keep their order."""
_LEASE_SECONDS = 10


class KafkaRecord(NamedTuple):
    """A message as Kafka is given it. `topic` is the name on the broker."""

    topic: str
    key: str | None
    value: str


class Outbox:
    """The store's unsent messages, as one sender sees them. Its methods block on the database."""

    def __init__(self, store: Store, kafka: Kafka, sender: str) -> None:
        self._store, self._kafka, self._sender = store, kafka, sender
        self._turn: Cursor | None = None
        self._renew_at = 0.0

    def take_turn(self) -> bool:
        """Take or keep the lease to send. False while another sender holds it."""
        cursors = self._store.cursors
        if self._turn is None:
            cursors.begin([RELAY], 1)
            self._turn = cursors.read([RELAY])[RELAY]
        if (now := time.time()) >= self._renew_at:
            if not cursors.lease(self._turn, self._sender, int(now), _LEASE_SECONDS):
                return False
            self._renew_at = now + _LEASE_SECONDS / 3
        return True

    def next_batch(self, topics: Sequence[str]) -> tuple[list[Outgoing], list[KafkaRecord]]:
        """The oldest unsent messages of these topics, and the record to send for each."""
        batch = self._store.messages.unsent(topics=topics)
        return batch, [KafkaRecord(self._kafka.topic(m.topic), m.series, m.body) for m in batch]

    def mark_delivered(self, batch: list[Outgoing], failures: list[Exception | None]) -> int:
        """Take out the messages whose failure is None, and count them. The others wait on."""
        sent = [message for message, failure in zip(batch, failures, strict=True) if not failure]
        self._store.messages.mark_sent(sent)
        return len(sent)


def deliver(kafka: Kafka, store: Store, message_id: str) -> None:
    """Return once Kafka has this forecast and its bids, by a worker's hand or ours."""
    sender = uuid4().hex
    outbox = Outbox(store, kafka, sender)
    with reaching(kafka), closing(writer(kafka)) as producer:
        try:
            while store.messages.is_waiting(message_id):
                if not outbox.take_turn():
                    time.sleep(0.1)
                    continue
                batch, records = outbox.next_batch(FORECAST_TOPICS)
                receipts = [
                    producer.send(topic, value.encode(), key and key.encode())
                    for topic, key, value in records
                ]
                failures = [_failure_of(receipt) for receipt in receipts]
                outbox.mark_delivered(batch, failures)
                if failure := next(filter(None, failures), None):
                    raise failure
        finally:
            store.cursors.release(sender)


def _failure_of(receipt: Any) -> Exception | None:
    """Wait for the broker's answer to one record. None means that Kafka has it."""
    try:
        receipt.get()
    except KafkaError as error:
        return error
    return None
