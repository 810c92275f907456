"""Publish facts to the input topics."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import repeat

from pydantic_core import to_json

from winnow.feeds.messages import as_json, refused_message
from winnow.feeds.results import FactColumns, Results
from winnow.schemas.outputs import DeadLetter
from winnow.schemas.settings import Kafka
from winnow.streams.admin import Admin
from winnow.streams.connection import reaching, writer
from winnow.timeline.facts import Fact, RefusedReading, Stream

RETAKEN = "winnow-retaken"
"""The header of a record whose old stamp is true."""
_ARRAY_BYTES = 64_000
_BATCH_BYTES = 512_000
"""By default each array would be a request of its own. A broker's usual limit is twice this."""

_Message = tuple[Stream, int, bytes, bool]
"""Its stream, when it was first sent or 0, its JSON, and whether it is a fact."""


def publish(kafka: Kafka, batches: Iterable[Results]) -> int:
    """Send each stream's facts in order, as arrays, and return how many Kafka acknowledged.

    A refused reading is sent too, uncounted, so that a worker marks it as replay does. A fact that
    was sent before keeps that time as its stamp, so that it overrides nothing that came since.
    """
    with closing(Admin(kafka)) as admin:
        admin.ensure_topics()
    waiting: dict[Stream, bytearray] = defaultdict(bytearray)
    stamps: dict[Stream, int] = {}
    receipts, count = [], 0
    with reaching(kafka), closing(writer(kafka, batch_size=_BATCH_BYTES, linger_ms=20)) as producer:

        def send(stream: Stream) -> None:
            array = b"[" + waiting.pop(stream)[1:] + b"]"
            topic, key = kafka.topic(stream.topic), stream.name.encode()
            again = {"timestamp_ms": stamps[stream], "headers": [(RETAKEN, b"")]}
            receipts.append(producer.send(topic, array, key, **(again if stamps[stream] else {})))
            # The producer's buffer has no limit of its own.
            if len(receipts) > 256:
                receipts.pop(0).get()

        for stream, sent_ms, message, is_fact in _messages(batches):
            count += is_fact
            if stream in waiting and stamps[stream] != sent_ms:
                send(stream)
            stamps[stream] = sent_ms
            waiting[stream] += b"," + message
            if len(waiting[stream]) >= _ARRAY_BYTES:
                send(stream)
        for stream in list(waiting):
            send(stream)
        for receipt in receipts:
            receipt.get()
    return count


def _messages(batches: Iterable[Results]) -> Iterator[_Message]:
    def of_columns(facts: FactColumns) -> list[_Message]:
        columns = facts.stream.tolist(), facts.sent_ms.tolist(), as_json(facts, to_send=True)
        return list(zip(*columns, repeat(True)))

    def of_single(one: Fact | DeadLetter) -> _Message | None:
        if isinstance(one, Fact):
            return one.stream, one.sent_ms, as_json(one, to_send=True)[0], True
        if isinstance(one, RefusedReading):
            return one.mark.stream, 0, to_json(refused_message(one)), False
        return None

    for results in batches:
        yield from filter(None, results.in_order(of_columns, of_single))
