"""Publish the outbox, at least once. Each topic goes apart, so that none holds up another."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from aiokafka.errors import MessageSizeTooLargeError, RecordListTooLargeError

from winnow.schemas.outputs import OUTPUTS, DeadLetter
from winnow.schemas.settings import Kafka
from winnow.store.health import Trouble
from winnow.store.store import Store
from winnow.streams import troubles
from winnow.streams.app import KAFKA_AWAY
from winnow.streams.metrics import Metrics
from winnow.streams.outbox import Outbox
from winnow.streams.patience import leaving_on_error, patiently

_POLL_SECONDS, _STUCK_SECONDS = 0.05, 10
_FITS_ANY_TOPIC = 100_000
"""Characters of `raw`. Kafka's default limit is 1 MB, and JSON may spell one in six bytes."""


async def _send_all(
    app: Any, records: Sequence[tuple[str, str | None, str]]
) -> list[Exception | None]:
    """Send (topic, key, value) in order. Gives each one's failure, or None where Kafka has it."""
    receipts, results = [], list[Exception | None]()
    try:
        for topic, key, value in records:
            encoded = None if key is None else key.encode()
            receipts.append(
                await app.producer.send(topic, encoded, value.encode(), None, None, None)
            )
    except KAFKA_AWAY as error:
        results = [error] * (len(records) - len(receipts))
    # `send` only queues. It is the future that it returns which waits for the broker.
    answers = await asyncio.gather(*receipts, return_exceptions=True)
    return [answer if isinstance(answer, Exception) else None for answer in answers] + results


class Relay:
    """One worker at a time holds it, so that each topic's messages keep their order."""

    def __init__(self, app: Any, store: Store, kafka: Kafka, metrics: Metrics, worker: str) -> None:
        self._app, self._store, self._kafka = app, store, kafka
        self._metrics, self._outbox = metrics, Outbox(store, kafka, worker)
        self._sending: dict[str, asyncio.Task[None]] = {}
        self._stuck_since: dict[str, float] = {}
        self._refusals: dict[str, str] = {}

    async def run(self, outbox_grew: asyncio.Event) -> None:
        """Until cancelled. It looks at once when told to, and often for other workers' sake."""
        try:
            while True:
                outbox_grew.clear()
                waiting = await patiently(self._store.messages.waiting_topics)
                if waiting and not await patiently(self._outbox.take_turn):
                    waiting = []
                self._note_stuck(waiting)
                for topic in waiting:
                    if topic not in self._sending or self._sending[topic].done():
                        self._sending[topic] = asyncio.create_task(self._send(topic))
                        self._sending[topic].add_done_callback(lambda _: outbox_grew.set())
                with suppress(TimeoutError):
                    await asyncio.wait_for(outbox_grew.wait(), _POLL_SECONDS)
        finally:
            for task in self._sending.values():
                task.cancel()

    async def _send(self, topic: str) -> None:
        with leaving_on_error():
            batch, records = await patiently(self._outbox.next_batch, [topic])
            failures = await _send_all(self._app, records)
            for number, record in enumerate(records):
                too_large = MessageSizeTooLargeError | RecordListTooLargeError
                if isinstance(failures[number], too_large) and OUTPUTS[topic] is DeadLetter:
                    short = record._replace(value=_shortened(record.value))
                    failures[number] = (await _send_all(self._app, [short]))[0]
            sent = await patiently(self._outbox.mark_delivered, batch, failures)
            self._metrics.published.labels(topic).inc(sent)
            if failure := next(filter(None, failures), None):
                self._refusals[topic] = repr(failure)[:200]
                await asyncio.sleep(1)
            else:
                self._stuck_since.pop(topic, None)
                self._refusals.pop(topic, None)

    def _note_stuck(self, waiting: list[str]) -> None:
        now = time.monotonic()
        self._stuck_since = {topic: self._stuck_since.get(topic, now) for topic in waiting}
        stuck = [
            Trouble("outbox_stuck", name, f"Messages wait for {name}: {why}.")
            for topic, since in self._stuck_since.items()
            if now > since + _STUCK_SECONDS
            for name, why in [(self._kafka.topic(topic), self._refusals.get(topic, "no answer"))]
        ]
        troubles.report(self, *stuck)


def _shortened(body: str) -> str:
    """A dead letter for a topic that takes less than winnow asked for. The store keeps it whole."""
    letter = DeadLetter.model_validate_json(body)
    raw, reason = (letter.raw or "")[:_FITS_ANY_TOPIC], f"{letter.reason} (raw is cut short)"
    changes = {"raw": raw, "reason": reason, "value_base64": None, "key_base64": None}
    return letter.model_copy(update=changes).sealed().model_dump_json()
