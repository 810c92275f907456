"""What a worker does once it has reached the database and Kafka, by its role."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any
from uuid import uuid4

from winnow.agents.clocks import SimulatedClock, WallClock
from winnow.agents.ingest import Ingest
from winnow.agents.jobs import Jobs
from winnow.agents.scheduler import Scheduler
from winnow.agents.steps import Steps
from winnow.feeds.records import Records
from winnow.schemas.roles import Role
from winnow.schemas.settings import Settings
from winnow.steps.tasks import Step, Task
from winnow.store.housekeeping import tidy
from winnow.store.offsets import Positions
from winnow.store.store import Store
from winnow.streams.admin import STEPS_TOPIC, Admin
from winnow.streams.app import faust_app
from winnow.streams.gauges import StoreGauges
from winnow.streams.metrics import Metrics
from winnow.streams.outbox import RELAY
from winnow.streams.patience import patiently
from winnow.streams.progress import IngestProgress
from winnow.streams.relay import relay, send_all

log = logging.getLogger(__name__)

_TIDY_EVERY_SECONDS = 3600
_STOP_SECONDS = 10


class Duties:
    """Making one blocks, and raises ServerAway until both servers answer."""

    def __init__(
        self,
        settings: Settings,
        tasks: Sequence[Task],
        metrics: Metrics,
        role: Role,
        span: tuple[int, int] | None,
    ) -> None:
        self._settings, self._tasks, self._metrics, self._role = settings, tasks, metrics, role
        self._records, self._name = Records(settings), uuid4().hex
        with ExitStack() as undo:
            self._store = store = undo.enter_context(Store(settings.store.url))
            admin = Admin(settings.kafka)
            undo.callback(admin.close)
            admin.require_topics(stream.origin for stream in settings.streams)
            admin.ensure_topics()
            self.progress = IngestProgress(admin, store, self._records.topics)
            self.clock = (
                SimulatedClock(store, settings, self.progress, *span)
                if span
                else WallClock(store, settings, self.progress, metrics)
            )
            undo.pop_all()
        metrics.registry.register(StoreGauges(store, tasks, self.progress))
        self._scheduler = Scheduler(self.clock.due_steps)
        self._steps = Steps(store, self._scheduler, metrics)
        self._jobs = Jobs(store, self._steps, metrics, self._name)
        self._app: Any = None
        self.started = False

    @property
    def broken(self) -> bool:
        """Whether Faust has given up, or reads topics that are gone. A new process mends it."""
        return self.progress.topics_replaced or bool(self._app and self._app.should_stop)

    async def work(self, folder: str) -> None:
        """Until cancelled. `folder` is for Faust's files."""
        loops = [self._follow_ingest]
        if self._role.streams:
            self._app = self._faust(folder)
            await self._app.start()
            loops += [self._run_steps, self._relay, self._keep_house]
        self.started = True
        log.info("Working on %d series, as %s", len(self._settings.series), self._role)
        offer = self._jobs.offer if self._role.runs_jobs else lambda step: None
        await asyncio.gather(self._scheduler.run(self._wake, offer), *(loop() for loop in loops))

    async def stop(self) -> None:
        """All that matters is in the store. This only lets the others take over without waiting."""
        self._jobs.abandon()
        with suppress(TimeoutError):
            await asyncio.wait_for(patiently(self._store.cursors.release, self._name), 2)
        if self._app is not None:
            await asyncio.wait([asyncio.ensure_future(self._app.stop())], timeout=_STOP_SECONDS)

    def _faust(self, folder: str) -> Any:
        kafka = self._settings.kafka
        app = faust_app(kafka, folder, self._resume_at)
        ingest = Ingest(self._records, self._store, self._metrics, self.clock.limit)
        app.agent(app.topic(*self._records.topics, allow_empty=True), name="ingest")(ingest.agent)
        app.agent(app.topic(kafka.topic(STEPS_TOPIC)), name="steps")(self._steps.agent)
        return app

    async def _resume_at(self) -> Positions:
        return (await patiently(self.progress.positions))[0]

    async def _wake(self, steps: list[Step]) -> None:
        if self._app is not None:
            topic = self._settings.kafka.topic(STEPS_TOPIC)
            await send_all(self._app, [(topic, s.task.series.name, s.task.key) for s in steps])

    async def _run_steps(self) -> None:
        # One step computes while the other waits for the database.
        await asyncio.gather(*(self._steps.work(self._jobs.pool) for _ in range(2)))

    async def _relay(self) -> None:
        await relay(self._app, self._store, self._settings.kafka, self._metrics, self._name)

    async def _follow_ingest(self) -> None:
        while True:
            await patiently(self.progress.refresh)
            await asyncio.sleep(0.2)

    async def _keep_house(self) -> None:
        keep, tasks = self._settings.store.keep, {RELAY, *(task.key for task in self._tasks)}
        while keep is not None:
            began, now = time.monotonic(), self.clock.now
            rows = await patiently(
                tidy, self._store.engine, now - keep, self._settings.series, tasks
            )
            if rows:
                log.info("Deleted %d old rows", rows)
            # Hourly by the worker's clock, but a simulated hour may be over in an instant.
            while self.clock.now < now + _TIDY_EVERY_SECONDS or time.monotonic() < began + 10:
                await asyncio.sleep(1)
