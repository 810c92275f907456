"""The Faust app, set up so that it loses nothing."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Generator, Mapping
from dataclasses import dataclass
from typing import Any

import faust
from aiokafka.errors import KafkaError
from faust.exceptions import ProducerSendError
from faust.transport.drivers.aiokafka import AIOKafkaConsumerThread, Consumer
from faust.types import TP

from winnow.schemas.settings import Kafka
from winnow.store.offsets import Positions
from winnow.streams.connection import LARGEST_RECORD_BYTES, password_of, tls_context

KAFKA_AWAY = (KafkaError, ProducerSendError)
"""What Faust's client raises when the broker fails."""
_LONGEST_FETCH_MS = 200
_PAUSED_POLL_SECONDS = 0.02


class _CommittedReads(AIOKafkaConsumerThread):  # type: ignore[misc]
    """Faust passes over aborted records only in its exactly-once mode, which loses others."""

    def _create_worker_consumer(self, transport: Any) -> Any:
        self.consumer.in_transaction = True
        try:
            consumer = super()._create_worker_consumer(transport)
        finally:
            self.consumer.in_transaction = False
        # A partition with a backlog is not fetched again while the broker holds a fetch of the
        # empty ones, which Faust lets it do for 1.5 s.
        consumer._fetch_max_wait_ms = _LONGEST_FETCH_MS
        return consumer


@dataclass(eq=False)
class _Begun:
    """The rest of a coroutine that has run up to its first wait, which is for `awaited`."""

    coroutine: Coroutine[Any, Any, Any]
    awaited: Any

    def __await__(self) -> Generator[Any, None, Any]:
        try:
            yield self.awaited
            return (yield from self.coroutine.__await__())
        finally:
            self.coroutine.close()


class _QuickConsumer(Consumer):  # type: ignore[misc]
    def _new_consumer_thread(self) -> Any:
        return _CommittedReads(self, loop=self.loop, beacon=self.beacon)

    async def wait_first(self, *waits: Any, **options: Any) -> Any:
        """Faust races each record's delivery against a rebalance, which is most of its time.

        A delivery hardly ever has to wait, so the race is held only then. It is the one caller
        with two things to wait for, and it ignores the result.
        """
        if len(waits) != 2:
            return await super().wait_first(*waits, **options)
        delivery, rebalance = waits
        try:
            awaited = delivery.send(None)
        except StopIteration:
            rebalance.close()
            return None
        return await super().wait_first(_Begun(delivery, awaited), rebalance)

    async def _wait_next_records(self, timeout: float) -> Any:
        """Faust pauses a partition whose agent is behind, and looks at it again a second later."""
        if not (self._buffered_partitions and self.flow_active):
            return await super()._wait_next_records(timeout)
        if self._get_active_partitions():
            return await super()._wait_next_records(_PAUSED_POLL_SECONDS)
        await asyncio.sleep(_PAUSED_POLL_SECONDS)
        return None, None


async def batches(stream: Any, most: int, apart: float) -> AsyncIterator[list[Any]]:
    """The records that are waiting. They are acknowledged once the next batch is asked for.

    After a lull a record comes at once. Batches that are not full begin `apart` seconds apart.
    Faust's `noack_take` goes round the event loop for each record, which is slower than storing it.
    """
    stream.enable_acks = False
    # Faust passes over events from before a rebalance, and holds the next until this one is
    # acknowledged. Those behind it in the queue are no older, so that serves for them too.
    async for first in stream.events():
        began, events, queue = time.monotonic(), [first], stream.channel.queue
        while len(events) < most and not queue.empty():
            events.append(queue.get_nowait())
        # Or Faust would log that the agent has stalled on the other partitions.
        stream.app.monitor.stream_inbound_time |= {event.message.tp: began for event in events}
        yield [event.message for event in events]
        for event in events:
            event.ack()
        if len(events) < most:
            await asyncio.sleep(began + apart - time.monotonic())


def faust_app(
    kafka: Kafka, group: str, folder: str, resume_at: Callable[[], Awaitable[Positions]]
) -> Any:
    """An app that takes raw bytes, and reads the input topics from where the store says."""

    class ResumingConsumer(_QuickConsumer):
        """A new or restored store lacks facts that the group has long since committed."""

        async def seek_to_committed(self) -> Mapping[TP, int]:
            committed = await super().seek_to_committed()
            stored = await resume_at()
            ours = {tp: stored[tp] for tp in self.assignment() if tp in stored}
            await self.seek_wait(ours)
            return {**committed, **ours}

    app = faust.App(
        group,
        broker=[f"kafka://{broker}" for broker in kafka.brokers],
        broker_credentials=_credentials(kafka),
        datadir=folder,
        web_enabled=False,
        key_serializer="raw",
        value_serializer="raw",
        topic_allow_declare=False,
        topic_disable_leader=True,
        table_standby_replicas=0,
        stream_recovery_delay=0,
        # A killed worker keeps its partitions for this long.
        broker_session_timeout=10,
        broker_heartbeat_interval=1,
        broker_request_timeout=30,
        broker_rebalance_timeout=25,
        # A new partition is found this soon, and the group then shares it out.
        consumer_metadata_max_age_ms=2000,
        producer_request_timeout=30,
        producer_max_request_size=LARGEST_RECORD_BYTES,
    )
    app.transport.Consumer = ResumingConsumer
    return app


def _credentials(kafka: Kafka) -> Any:
    context = tls_context(kafka)
    if kafka.username is None:
        return context and faust.SSLCredentials(context)
    # Without the context, Faust would send the password's proof in the clear.
    return faust.SASLCredentials(
        username=kafka.username,
        password=password_of(kafka),
        mechanism=kafka.mechanism,
        ssl_context=context,
    )
