"""The timer: ask the schedule what is ready, and hand it to whoever is to do it."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from winnow.schedule.queue import LaneOf, StepQueue
from winnow.schedule.tasks import Step, Task
from winnow.streams.patience import patiently

_TICK_SECONDS, _QUICK_TICK_SECONDS = 0.1, 0.02
_LONGEST_PAUSE_SECONDS, _MOST_REST_SAVED_SECONDS = 1.0, 3.0
_PAUSE_FOR_EACH_SECOND_LOOKING = 10
"""With many series, looking must leave most of the time for the steps themselves."""
_JOBS_HELD_SECONDS = 10
"""A job's rows are made in this process, so none begins while forecasts wait, up to this long."""


class Scheduler:
    """`due_steps` blocks. It gives what may run now, and whether news is about to add to that."""

    def __init__(self, due_steps: Callable[[], tuple[list[Step], bool]]) -> None:
        self._due_steps, self._queue = due_steps, StepQueue()
        self._wake, self._queue_changed = asyncio.Event(), asyncio.Event()
        self._rested_at, self._has_news = 0.0, False

    def note_news(self) -> None:
        """Facts have been stored, so look as soon as that can be afforded."""
        self._has_news = True
        self._wake.set()

    async def next_steps(self, lane: int, most: Callable[[Task], int]) -> list[Step]:
        """Wait for a batch of light steps, as `StepQueue.take` makes it."""
        while not (steps := self._queue.take(lane, most)):
            self._queue_changed.clear()
            await self._queue_changed.wait()
        return steps

    def finished(self, steps: Sequence[Step], were_run: bool = True) -> None:
        """Once nothing waits, look again at once: the next phase may have needed these steps."""
        for step in steps:
            self._queue.finish(step, were_run)
        if self._queue.is_idle:
            self._rested_at = min(self._rested_at, time.monotonic())
            self.note_news()
        self._queue_changed.set()

    async def run(self, lanes: Callable[[], LaneOf], offer_job: Callable[[Step], None]) -> None:
        """Tick until cancelled. `lanes` says how the series are shared out at present."""
        offered_at = time.monotonic()
        while True:
            self._has_news = False
            (due, is_expecting), cost = await patiently(self._timed_look)
            jobs = self._queue.refill(due, lanes())
            is_urgent = is_expecting or self._queue.has_forecasts
            if not is_urgent or time.monotonic() > offered_at + _JOBS_HELD_SECONDS:
                offered_at = time.monotonic()
                for step in jobs:
                    offer_job(step)
            self._queue_changed.set()
            await self._pause(cost, _QUICK_TICK_SECONDS if is_expecting else _TICK_SECONDS)

    async def _pause(self, cost: float, tick: float) -> None:
        """Rest after a look, and wait for news or the tick. Saved rest pays for a burst of news."""
        now = time.monotonic()
        earned = max(self._rested_at, now - _MOST_REST_SAVED_SECONDS)
        self._rested_at = min(
            earned + _PAUSE_FOR_EACH_SECOND_LOOKING * cost, now + _LONGEST_PAUSE_SECONDS
        )
        while (
            left := max(self._rested_at, now + tick * (not self._has_news)) - time.monotonic()
        ) > 0:
            self._wake.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), left)

    def _timed_look(self) -> tuple[tuple[list[Step], bool], float]:
        began = time.thread_time()
        return self._due_steps(), time.thread_time() - began
