"""The Faust app, set up so that it loses nothing."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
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


class _CommittedReads(AIOKafkaConsumerThread):  # type: ignore[misc]
    """Faust passes over aborted records only in its exactly-once mode, which loses others."""

    def _create_worker_consumer(self, transport: Any) -> Any:
        self.consumer.in_transaction = True
        try:
            return super()._create_worker_consumer(transport)
        finally:
            self.consumer.in_transaction = False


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
        delivery, rebalance = asyncio.ensure_future(waits[0]), waits[1]
        await asyncio.sleep(0)
        if not delivery.done():
            return await super().wait_first(delivery, rebalance)
        rebalance.close()
        return delivery.result()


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
