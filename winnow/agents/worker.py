"""Put the worker together, run it, and stop it."""

import asyncio
import logging
import os
import signal
import time
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from winnow.agents.clocks import SimulatedClock, WallClock
from winnow.agents.ingest import Ingest
from winnow.agents.jobs import Jobs
from winnow.agents.scheduler import Scheduler
from winnow.agents.steps import step_agent
from winnow.feeds.records import Records
from winnow.schemas.settings import Settings
from winnow.steps.processes import cores, use_one_thread
from winnow.store.offsets import Positions
from winnow.store.store import Store
from winnow.streams.admin import STEPS_TOPIC, Admin
from winnow.streams.app import faust_app
from winnow.streams.endpoints import serving
from winnow.streams.metrics import Metrics, StoreGauges
from winnow.streams.patience import leaving_on_error, patiently
from winnow.streams.progress import IngestProgress
from winnow.streams.relay import relay

log = logging.getLogger(__name__)

_STALE_SECONDS = 15
_STOP_SECONDS = 15


class Worker:
    """One member of the consumer group. With `span` it runs on a simulated clock."""

    def __init__(self, settings: Settings, store: Store, span: tuple[int, int] | None) -> None:
        self._settings, self._store, self._metrics = settings, store, Metrics()
        self._records = Records(settings)
        admin = Admin(settings.kafka)
        admin.require_topics(stream.origin for stream in settings.streams)
        admin.ensure_topics()
        self._progress = IngestProgress(admin, store, self._records.topics)
        self._metrics.registry.register(StoreGauges(store, self._progress))
        self._clock = (
            SimulatedClock(store, settings, self._progress, *span)
            if span
            else WallClock(store, settings, self._progress)
        )
        self._beat = time.time()
        self._joined = False

    def run(self) -> None:
        """Work until the simulation is over or a signal comes, and then end the process."""
        use_one_thread()
        checks = {"/healthz": self._unhealthy, "/readyz": self._unready}
        endpoints = serving(self._settings.metrics.listen, self._metrics.registry, checks)
        # Not asyncio.run, which would wait for threads that are in the middle of a training.
        with endpoints, TemporaryDirectory() as folder:
            status = asyncio.new_event_loop().run_until_complete(self._serve(folder))
        os._exit(status)

    async def _serve(self, folder: str) -> int:
        settings, store, metrics = self._settings, self._store, self._metrics
        stop, name, loop = asyncio.Event(), uuid4().hex, asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(cores() + 8))
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, stop.set)
        scheduler = Scheduler(self._clock.due_steps)
        jobs = Jobs(store, metrics, name, scheduler.finished)
        app = faust_app(settings.kafka, folder, self._resume_at)
        steps_topic = settings.kafka.topic(STEPS_TOPIC)
        ingest = Ingest(self._records, store, metrics, self._clock.limit)

        async def run_steps(stream: Any) -> None:
            await step_agent(stream, store, scheduler, jobs.pool, metrics)

        app.agent(app.topic(*self._records.topics, allow_empty=True), name="ingest")(ingest.agent)
        app.agent(app.topic(steps_topic), name="steps")(run_steps)

        async def work() -> None:
            await app.start()
            self._joined = True
            log.info("Working on %d series", len(settings.series))
            await asyncio.gather(
                scheduler.run(app, steps_topic, jobs.offer),
                relay(app, store, settings.kafka, metrics, name),
                self._follow_ingest(),
            )

        working = asyncio.create_task(_or_leave(work()))
        while not (stop.is_set() or self._clock.over or app.should_stop):
            self._beat = time.time()
            await asyncio.sleep(0.1)
        crashed = app.should_stop
        working.cancel()
        # All that matters is in the store. This only lets the others take over without waiting.
        with suppress(TimeoutError):
            await asyncio.wait_for(app.stop(), _STOP_SECONDS)
        with suppress(TimeoutError):
            await asyncio.wait_for(patiently(store.cursors.release, name), 2)
        jobs.pool.shutdown(wait=self._clock.over, cancel_futures=True)
        unfinished = isinstance(self._clock, SimulatedClock) and not self._clock.over
        return 70 if crashed else int(unfinished)

    async def _resume_at(self) -> Positions:
        return (await patiently(self._progress.positions))[0]

    async def _follow_ingest(self) -> None:
        while True:
            await patiently(self._progress.refresh)
            await asyncio.sleep(0.25)

    def _unhealthy(self) -> str | None:
        return "the event loop is stuck" if time.time() > self._beat + 4 * _STALE_SECONDS else None

    def _unready(self) -> str | None:
        if not self._joined:
            return "joining the consumer group"
        stale = time.time() > self._progress.checked_at + _STALE_SECONDS
        return "Kafka or the database is away" if stale else None


async def _or_leave(work: Coroutine[Any, Any, None]) -> None:
    with leaving_on_error():
        await work
