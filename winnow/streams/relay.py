"""Publish the outbox, at least once."""

import asyncio
import logging
import time
from typing import Any

from winnow.schemas.settings import Kafka
from winnow.store.cursors import Cursor
from winnow.store.messages import Outgoing
from winnow.store.store import Store
from winnow.streams.app import KAFKA_AWAY
from winnow.streams.metrics import Metrics
from winnow.streams.outbox import RELAY, RELAY_LEASE_SECONDS
from winnow.streams.patience import patiently

log = logging.getLogger(__name__)

_TURN = Cursor(RELAY, 0, 0, None, {})
_POLL_SECONDS = 0.05


async def send_all(app: Any, records: list[tuple[str, str | None, str]]) -> list[bool]:
    """Send (topic, key, value) in order, and say which ones Kafka has acknowledged."""
    receipts = []
    try:
        for topic, key, value in records:
            encoded = None if key is None else key.encode()
            receipts.append(
                await app.producer.send(topic, encoded, value.encode(), None, None, None)
            )
    except KAFKA_AWAY as error:
        log.warning("Kafka took no more messages: %r", error)
    # `send` only queues. It is the future that it returns which waits for the broker.
    results = await asyncio.gather(*receipts, return_exceptions=True)
    failures = [result for result in results if isinstance(result, BaseException)]
    if failures:
        log.warning("Kafka refused %d messages: %r", len(failures), failures[0])
    acknowledged = [not isinstance(result, BaseException) for result in results]
    return acknowledged + [False] * (len(records) - len(results))


async def relay(app: Any, store: Store, kafka: Kafka, metrics: Metrics, worker: str) -> None:
    """One worker at a time holds the relay, so that messages keep their order."""
    await patiently(store.cursors.begin, [_TURN.task], 1)
    renew_at = 0.0
    while True:
        batch: list[Outgoing] = await patiently(store.messages.unsent)
        if batch and (now := time.time()) >= renew_at:
            if await patiently(store.cursors.lease, _TURN, worker, int(now), RELAY_LEASE_SECONDS):
                renew_at = now + RELAY_LEASE_SECONDS / 3
            else:
                batch = []
        if not batch:
            await asyncio.sleep(_POLL_SECONDS)
            continue
        results = await send_all(app, [(kafka.topic(m.topic), m.series, m.body) for m in batch])
        sent = [message for message, done in zip(batch, results, strict=True) if done]
        await patiently(store.messages.mark_sent, sent)
        for message in sent:
            metrics.published.labels(message.topic).inc()
        if len(sent) < len(batch):
            await asyncio.sleep(1)
