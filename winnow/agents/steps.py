"""Run the steps that the scheduler hands out: in threads and, for a large fleet, in lanes."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Executor
from dataclasses import replace
from functools import partial
from itertools import repeat

from winnow.agents.lanes import Lane, reported, run_batch
from winnow.agents.scheduler import Scheduler
from winnow.kinds.candidates import has_foreign_models
from winnow.schedule.tasks import Phase, Step, Task
from winnow.schemas.settings import Settings
from winnow.steps import runner
from winnow.steps.processes import cores
from winnow.store.store import Store
from winnow.streams.metrics import Metrics, StepDone
from winnow.streams.patience import patiently

log = logging.getLogger(__name__)

_SERIES_FOR_A_LANE = 50
"""With fewer, a process would cost more memory than it saves time."""
_IN_THREADS = -1
_THREADS = 2
"""One step computes while the other waits for the database."""
_OTHERS_AT_ONCE = 5
"""A forecast may have to wait for a batch of other steps, so those are small."""

_RunBatch = Callable[[Sequence[Step]], list[StepDone | None]]


class Steps:
    """A series keeps to one lane, which then has its facts and models in memory.

    One with a model that is not winnow's own stays in the threads, and in no batch. That model may
    be slow or hang, and is not to hold up other series.
    """

    def __init__(
        self,
        store: Store,
        settings: Settings,
        scheduler: Scheduler,
        metrics: Metrics,
        on_messages: Callable[[], None],
    ) -> None:
        self._store, self._settings, self._scheduler = store, settings, scheduler
        self._metrics, self._on_messages = metrics, on_messages
        self._alone = {name for name, one in settings.series.items() if has_foreign_models(one)}
        others = sorted(settings.series.keys() - self._alone)
        count = min(cores(), len(others) // _SERIES_FOR_A_LANE)
        self._lane_of = {name: n % count for n, name in enumerate(others)} if count > 1 else {}
        self._lanes: dict[int, Lane] = {}
        # The larger the fleet, the longer a lane waits for this process between two batches.
        self._forecasts_at_once = max(runner.STEPS_AT_ONCE, min(len(others) // 100, 100))
        self._suspects: set[str] = set()
        """The tasks whose last step was in a lane when its process died."""

    def lane_of(self, task: Task) -> int:
        """The number of its series' lane, or that of the threads."""
        return self._lane_of.get(task.series.name, _IN_THREADS)

    async def open_lanes(self) -> None:
        """Return when they are ready for work."""
        self._lanes = {number: Lane(self._settings) for number in set(self._lane_of.values())}
        await asyncio.gather(*(patiently(lane.run, []) for lane in self._lanes.values()))

    async def work(self) -> None:
        """Run light steps until cancelled."""
        threads = [self._work_in_thread() for _ in range(_THREADS)]
        await asyncio.gather(*threads, *map(self._work_in_lane, self._lanes))

    async def run_job(self, step: Step, processes: Executor) -> None:
        """Run one heavy step to its commit."""

        def run(steps: Sequence[Step]) -> list[StepDone | None]:
            began = time.monotonic()
            committed = runner.start(self._store, steps[0], processes).commit()
            return [reported(step, committed, time.monotonic() - began)]

        await self._run([step], run)

    async def _work_in_thread(self) -> None:
        while True:
            steps = await self._scheduler.next_steps(_IN_THREADS, self._most)
            await self._run(steps, partial(run_batch, self._store))

    async def _work_in_lane(self, number: int) -> None:
        """Steps that a process died in are run again one by one. One that kills it again fails."""
        while True:
            steps = await self._scheduler.next_steps(number, self._most)
            keys = {step.task.key for step in steps}
            try:
                await self._run(steps, self._lanes[number].run)
                self._suspects -= keys
            except BrokenExecutor:
                log.error("A process died, perhaps for want of memory. Another takes over.")
                self._lanes[number] = Lane(self._settings)
                if keys <= self._suspects:
                    await self._run(steps, self._give_up)
                else:
                    self._scheduler.finished(steps, were_run=False)
                self._suspects |= keys

    def _give_up(self, steps: Sequence[Step]) -> list[StepDone | None]:
        failures = [runner.failure(step, "its process died twice") for step in steps]
        return list(map(reported, steps, runner.commit(self._store, steps, failures), repeat(0)))

    def _most(self, task: Task) -> int:
        if task.series.name in self._alone or task.key in self._suspects:
            return 1
        return self._forecasts_at_once if task.phase >= Phase.FORECAST else _OTHERS_AT_ONCE

    async def _run(self, steps: list[Step], run: _RunBatch) -> None:
        def as_of_now() -> list[StepDone | None]:
            now = int(time.time())  # A step may have waited in the queue until it was late.
            return run([step if step.now is None else replace(step, now=now) for step in steps])

        for step, done in zip(steps, await patiently(as_of_now), strict=True):
            if done:
                self._metrics.step_done(step.task, done)
        self._scheduler.finished(steps)
        self._on_messages()
