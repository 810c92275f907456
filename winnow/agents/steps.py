"""The step agent: a wake-up in, a light step committed."""

import time
from concurrent.futures import Executor
from typing import Any

from winnow.agents.scheduler import Scheduler
from winnow.steps import runner
from winnow.steps.tasks import Step
from winnow.store.store import Store
from winnow.streams.metrics import Metrics
from winnow.streams.patience import leaving_on_error, patiently


def run_step(store: Store, step: Step, pool: Executor, metrics: Metrics) -> None:
    """Run one step to its commit. It blocks."""
    began = time.monotonic()
    if outcome := runner.start(store, step, pool).commit():
        metrics.step_done(step, outcome, time.monotonic() - began)


async def step_agent(
    stream: Any, store: Store, scheduler: Scheduler, pool: Executor, metrics: Metrics
) -> None:
    """A wake-up only names a task. What is due comes from the store, so a stale one is idle."""
    with leaving_on_error():
        async for key in stream:
            step = scheduler.take((key or b"").decode(errors="replace"))
            if step is not None and not step.task.phase.heavy:
                await patiently(run_step, store, step, pool, metrics)
                scheduler.finished(step)
