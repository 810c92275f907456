"""Run the steps that the scheduler hands out: in threads and, for a large fleet, in lanes."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Executor
from dataclasses import replace
from functools import partial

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
        self._shares = [set(others[number::count]) for number in range(count)]
        self._lanes: dict[int, Lane] = {}

    async def open_lanes(self) -> None:
        """Return when they are ready for work."""
        self._lanes = {number: Lane(self._settings) for number in range(len(self._shares))}
        await asyncio.gather(*(patiently(lane.run, []) for lane in self._lanes.values()))

    async def work(self) -> None:
        """Run light steps until cancelled."""
        rest = self._settings.series.keys() - set().union(*self._shares)
        threads = [self._work(rest, partial(run_batch, self._store)) for _ in range(_THREADS)]
        await asyncio.gather(*threads, *map(self._work_in_lane, self._lanes))

    async def run_job(self, step: Step, processes: Executor) -> None:
        """Run one heavy step to its commit."""

        def run(steps: Sequence[Step]) -> list[StepDone | None]:
            began = time.monotonic()
            committed = runner.start(self._store, steps[0], processes).commit()
            return [reported(step, committed, time.monotonic() - began)]

        await self._run([step], run)

    async def _work_in_lane(self, number: int) -> None:
        while True:
            try:
                await self._work(self._shares[number], self._lanes[number].run)
            except BrokenExecutor:
                log.error(
                    "A process for steps died, perhaps for want of memory. Another takes over."
                )
                await asyncio.sleep(1)
                self._lanes[number] = Lane(self._settings)

    async def _work(self, names: set[str], run: _RunBatch) -> None:
        while True:
            steps = await self._scheduler.next_steps(lambda t: t.series.name in names, self._most)
            try:
                await self._run(steps, run)
            except BrokenExecutor:
                self._scheduler.finished(steps, were_run=False)
                raise

    def _most(self, task: Task) -> int:
        if task.series.name in self._alone:
            return 1
        return runner.STEPS_AT_ONCE if task.phase is Phase.FORECAST else _OTHERS_AT_ONCE

    async def _run(self, steps: list[Step], run: _RunBatch) -> None:
        def as_of_now() -> list[StepDone | None]:
            now = int(time.time())  # A step may have waited in the queue until it was late.
            return run([step if step.now is None else replace(step, now=now) for step in steps])

        for step, done in zip(steps, await patiently(as_of_now), strict=True):
            if done:
                self._metrics.step_done(step.task, done)
        self._scheduler.finished(steps)
        self._on_messages()
