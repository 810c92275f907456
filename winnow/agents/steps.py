"""The step agent: a wake-up in, a light step committed."""

import logging
import time
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

from winnow.agents.scheduler import Scheduler
from winnow.schedule.tasks import Step
from winnow.schemas.outputs import stamp
from winnow.steps import runner
from winnow.store.store import Store
from winnow.streams.metrics import Metrics
from winnow.streams.patience import leaving_on_error, patiently

log = logging.getLogger(__name__)


class Steps:
    """The agent only notes whose turn it is, so that a gate can pass the steps woken before it."""

    def __init__(self, store: Store, scheduler: Scheduler, metrics: Metrics) -> None:
        self._store, self._scheduler, self._metrics = store, scheduler, metrics

    async def agent(self, stream: Any) -> None:
        """A wake-up only names a task. What is due comes from the store."""
        with leaving_on_error():
            async for key in stream:
                self._scheduler.claim((key or b"").decode(errors="replace"))

    async def work(self, processes: Executor) -> None:
        """Run the steps that were claimed, until cancelled."""
        while True:
            await self.run(await self._scheduler.next_step(), processes)

    async def run(self, step: Step, processes: Executor) -> None:
        """Run one step to its commit."""
        await patiently(self._run, step, processes)
        self._scheduler.finished(step)

    def _run(self, step: Step, processes: Executor) -> None:
        if step.now is not None:  # It may have waited in the queue until it was late.
            step = replace(step, now=int(time.time()))
        began = time.monotonic()
        if outcome := runner.start(self._store, step, processes).commit():
            seconds, task = round(time.monotonic() - began, 4), step.task
            self._metrics.step_done(step, outcome, seconds)
            if outcome.messages or (task.phase.heavy and outcome.state):
                about = {"series": task.series.name, "due": stamp(step.due), "seconds": seconds}
                log.info("Did %s", task.key, extra=about | {"task": task.key})
