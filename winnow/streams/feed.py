"""Publish facts to the input topics."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing

from pydantic_core import to_json

from winnow.feeds.messages import as_message, refused_message
from winnow.schemas.settings import Kafka
from winnow.streams.admin import Admin
from winnow.streams.connection import reaching, writer
from winnow.timeline.facts import Fact, RefusedReading, Stream

RETAKEN = "winnow-retaken"
"""The header of a record whose old stamp is true."""
_ARRAY_BYTES = 64_000


def publish(kafka: Kafka, facts: Iterable[Fact | RefusedReading]) -> int:
    """Send each stream's facts in order, as arrays, and return how many Kafka acknowledged.

    A refused reading is sent too, uncounted, so that a worker marks it as replay does. A fact that
    was sent before keeps that time as its stamp, so that it overrides nothing that came since.
    """
    with closing(Admin(kafka)) as admin:
        admin.ensure_topics()
    waiting: dict[Stream, bytearray] = defaultdict(bytearray)
    stamps: dict[Stream, int] = {}
    receipts, count = [], 0
    with reaching(kafka), closing(writer(kafka)) as producer:

        def send(stream: Stream) -> None:
            array = b"[" + waiting.pop(stream)[1:] + b"]"
            topic, key = kafka.topic(stream.topic), stream.name.encode()
            again = {"timestamp_ms": stamps[stream], "headers": [(RETAKEN, b"")]}
            receipts.append(producer.send(topic, array, key, **(again if stamps[stream] else {})))
            # The producer's buffer has no limit of its own.
            if len(receipts) > 256:
                receipts.pop(0).get()

        for fact in facts:
            if isinstance(fact, RefusedReading):
                stream, message, sent_ms = fact.mark.stream, refused_message(fact), 0
            else:
                stream, message, sent_ms = fact.stream, as_message(fact), fact.sent_ms
                count += 1
                if fact.latest_until:  # Only the worker can tell whether it is news or history.
                    del message["available_at"]
            if stream in waiting and stamps[stream] != sent_ms:
                send(stream)
            stamps[stream] = sent_ms
            waiting[stream] += b"," + to_json(message)
            if len(waiting[stream]) >= _ARRAY_BYTES:
                send(stream)
        for stream in list(waiting):
            send(stream)
        for receipt in receipts:
            receipt.get()
    return count
