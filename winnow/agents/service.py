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
from winnow.agents.lookout import Lookout
from winnow.agents.scheduler import Scheduler
from winnow.agents.steps import Steps
from winnow.agents.weather import WEATHER_TASK, WeatherAgent
from winnow.feeds.records import Records
from winnow.schedule.queue import LaneOf
from winnow.schedule.tasks import Task
from winnow.schemas.roles import Role
from winnow.schemas.settings import Settings
from winnow.steps.alerts import TOPICS_TASK
from winnow.steps.housekeeping import delete_old_facts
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
from winnow.streams.relay import Relay
from winnow.streams.shares import Shares
from winnow.streams.watch import TopicWatch

log = logging.getLogger(__name__)

_TIDY_EVERY_SECONDS = 3600
_PROGRESS_TICKS, _PROGRESS_TICK_SECONDS = 8, 0.025
_STOP_SECONDS = 10
_SAVE_EVERY_SECONDS = 5


class Service:
    """Making one blocks, and raises ServerAway until both servers answer.

    It raises UserError for a topic that is missing or denied, unless this worker has `restarted`
    itself, and so had been working without it.
    """

    def __init__(
        self,
        settings: Settings,
        tasks: Sequence[Task],
        metrics: Metrics,
        role: Role,
        span: tuple[int, int] | None,
        restarted: bool,
    ) -> None:
        self._settings, self._tasks, self._metrics, self._role = settings, tasks, metrics, role
        self._records, self._name = Records(settings), uuid4().hex
        self._group = settings.kafka.group
        if span:  # It may read the same [[streams]] as the live workers, and must not share them.
            self._group += f".rehearsal.{settings.kafka.prefix}"
        with ExitStack() as undo:
            self._store = store = undo.enter_context(Store(settings.store.url))
            admin = Admin(settings.kafka)
            undo.callback(admin.close)
            self._watch = TopicWatch(admin, settings, self._group if role.streams else None)
            self._watch.look()
            if span or not restarted:
                self._watch.require(() if span else store.offsets.followed())
            self._readable = self._watch.readable
            self._inputs = [topic for topic in self._records.topics if topic in self._readable]
            self.progress = IngestProgress(admin, store, self._inputs)
            self.clock = (
                SimulatedClock(store, settings, self.progress, *span)
                if span
                else WallClock(store, settings, self.progress, metrics)
            )
            self.progress.positions()
            store.cursors.begin([TOPICS_TASK], self.clock.now)
            undo.pop_all()
        metrics.registry.register(StoreGauges(store, tasks, self.progress))
        self._scheduler = Scheduler(self.clock.due_steps)
        self._outbox_grew = asyncio.Event()
        self._steps = Steps(store, settings, self._scheduler, metrics, self._outbox_grew.set)
        self._jobs = Jobs(store, self._steps, metrics, self._name)
        through = {} if span else self.progress.through  # A rehearsal believes old stamps.
        self._ingest = Ingest(
            self._records,
            store,
            metrics,
            self._readable,
            self.clock.limit,
            through,
            self._scheduler.note_news,
        )
        self._app: Any = None
        self._shares: Shares | None = None
        self.started = False
        self.lookout = Lookout(store, settings, tasks)

    @property
    def broken(self) -> bool:
        """Whether Faust has given up, or reads other topics than it should. A restart mends it."""
        changed = self.progress.topics_replaced or self._watch.readable != self._readable
        return changed or self._ingest.must_rewind or bool(self._app and self._app.should_stop)

    async def work(self, folder: str) -> None:
        """Until cancelled. `folder` is for Faust's files."""
        await asyncio.gather(
            self.lookout.follow_topics(self._watch, lambda: self.clock.now),
            self.lookout.tell_health(self._name),
            self._follow_ingest(),
            self._save_progress(),
            self._serve(folder),
        )

    async def stop(self) -> None:
        """All that matters is in the store. This only lets the others take over without waiting."""
        self._jobs.abandon()
        with suppress(TimeoutError):
            await asyncio.wait_for(patiently(self._store.cursors.release, self._name), 2)
        if self._app is not None:
            await asyncio.wait([asyncio.ensure_future(self._app.stop())], timeout=_STOP_SECONDS)

    async def _serve(self, folder: str) -> None:
        loops = []
        if self._role.streams:
            self._app = self._faust(folder)
            await self._steps.open_lanes()
            await self._app.start()
            relay = Relay(self._app, self._store, self._settings.kafka, self._metrics, self._name)
            loops = [self._steps.work(), relay.run(self._outbox_grew), self._keep_house()]
            loops.append(self._ingest.wait_for_registries())
            if self._settings.weather and isinstance(self.clock, WallClock):
                loops.append(
                    WeatherAgent(self._store, self._settings, self._metrics, self._name).run()
                )
        self.started = True
        log.info("Working on %d series, as %s", len(self._settings.series), self._role)
        offer = self._jobs.offer if self._role.runs_jobs else lambda step: None
        await asyncio.gather(self._scheduler.run(self._lanes, offer), *loops)

    def _faust(self, folder: str) -> Any:
        kafka = self._settings.kafka
        app = faust_app(kafka, self._group, folder, self._resume_at)
        if self._inputs:
            app.agent(app.topic(*self._inputs, allow_empty=True), name="ingest")(self._ingest.agent)
        if kafka.topic(STEPS_TOPIC) in self._readable:
            self._shares = Shares(app, kafka.topic(STEPS_TOPIC))
        return app

    async def _resume_at(self) -> Positions:
        return (await patiently(self.progress.positions))[0]

    def _lanes(self) -> LaneOf:
        """Without the steps topic, every worker tries every step, and the first one commits."""
        ours = (
            self._shares.ours(self._watch.partitions)
            if self._shares
            else lambda _: self._role.streams
        )
        return lambda task: self._steps.lane_of(task) if ours(task) else None

    async def _follow_ingest(self) -> None:
        """Sooner than usual for a forecast that waits to hear that its news is all stored."""
        while True:
            await patiently(self.progress.refresh)
            for _ in range(_PROGRESS_TICKS):
                await asyncio.sleep(_PROGRESS_TICK_SECONDS)
                if self.clock.news_at > self.progress.checked_at:
                    break

    async def _save_progress(self) -> None:
        while isinstance(self.clock, WallClock):
            await asyncio.sleep(_SAVE_EVERY_SECONDS)
            await patiently(self.progress.save)

    async def _keep_house(self) -> None:
        store, settings = self._store, self._settings
        tasks = {RELAY, TOPICS_TASK, WEATHER_TASK, *(task.key for task in self._tasks)}
        while True:
            began, now = time.monotonic(), self.clock.now
            rows = await patiently(delete_old_facts, store, settings, now)
            if (keep := settings.store.keep) is not None:
                rows += await patiently(tidy, store.engine, now - keep, settings.series, tasks)
            if rows:
                log.info("Deleted %d old rows", rows)
            # Hourly by the worker's clock, but a simulated hour may be over in an instant.
            while self.clock.now < now + _TIDY_EVERY_SECONDS or time.monotonic() < began + 10:
                await asyncio.sleep(1)
