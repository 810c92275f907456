"""The timer: ask the schedule what is ready, and wake whoever is to do it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from winnow.schedule.queue import StepQueue
from winnow.schedule.tasks import Step
from winnow.streams.patience import patiently

_TICK_SECONDS = 0.1


class Scheduler:
    """Light steps are woken through the steps topic, whose partitions share them among workers."""

    def __init__(self, due_steps: Callable[[], list[Step]]) -> None:
        self._due_steps, self._queue = due_steps, StepQueue()
        self._look_again, self._work_waits = asyncio.Event(), asyncio.Event()

    def claim(self, key: str) -> None:
        """A wake-up came to this worker."""
        if self._queue.claim(key):
            self._work_waits.set()

    async def next_step(self) -> Step:
        """Wait for a step that this worker was woken for."""
        while (step := self._queue.take()) is None:
            self._work_waits.clear()
            await self._work_waits.wait()
        return step

    def finished(self, step: Step) -> None:
        """Once nothing waits, look again at once: the next phase may have needed this step."""
        self._queue.finish(step)
        (self._work_waits if self._queue.claimed else self._look_again).set()

    async def run(
        self, wake: Callable[[list[Step]], Awaitable[object]], offer_job: Callable[[Step], None]
    ) -> None:
        """Tick until cancelled."""
        while True:
            self._look_again.clear()
            due, cost = await patiently(self._timed_look)
            steps = self._queue.refill(due)
            for step in steps:
                if step.task.phase.heavy:
                    offer_job(step)
            await wake(self._queue.to_wake(steps, time.monotonic()))
            # With many series, looking must leave most of the time for the steps themselves.
            with suppress(TimeoutError):
                pause = min(max(_TICK_SECONDS, 20 * cost), 10 * _TICK_SECONDS)
                await asyncio.wait_for(self._look_again.wait(), pause)

    def _timed_look(self) -> tuple[list[Step], float]:
        began = time.thread_time()
        return self._due_steps(), time.thread_time() - began
