"""The timer: work out what is due, and wake whoever is to do it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from winnow.steps.tasks import Phase, Step
from winnow.streams.patience import patiently

_TICK_SECONDS = 0.1
_WAKE_AGAIN_SECONDS = 3.0


class Scheduler:
    """Light steps are woken through the steps topic, whose partitions share them among workers."""

    def __init__(self, due_steps: Callable[[], list[Step]]) -> None:
        self._due_steps = due_steps
        self._ready: dict[str, Step] = {}
        self._woken: dict[tuple[str, int], float] = {}
        self._done: dict[str, int] = {}
        self._ours: set[str] = set()
        self._busy: dict[str, Step] = {}
        self._look_again, self._work_waits = asyncio.Event(), asyncio.Event()

    def claim(self, key: str) -> None:
        """A wake-up came to this worker. It is idle unless the task is due, as last seen here."""
        if (step := self._pending(key)) and not step.task.phase.heavy:
            self._ours.add(key)
            self._work_waits.set()

    async def next_step(self) -> Step:
        """The most urgent step that this worker was woken for. A series has one at a time."""
        while True:
            for key in self._ready:
                step = self._pending(key) if key in self._ours else None
                if step and step.task.series.name not in self._busy:
                    self._busy[step.task.series.name] = step
                    return step
            self._work_waits.clear()
            await self._work_waits.wait()

    def finished(self, step: Step) -> None:
        """Once nothing waits, look again at once: the next phase may have needed this step."""
        self._done[step.task.key] = step.cursor.version
        self._ours.discard(step.task.key)
        if self._busy.get(step.task.series.name) is step:
            del self._busy[step.task.series.name]
            self._work_waits.set()
        if not self._ours:
            self._look_again.set()

    async def run(
        self, wake: Callable[[list[Step]], Awaitable[object]], offer_job: Callable[[Step], None]
    ) -> None:
        """Tick until cancelled."""
        while True:
            self._look_again.clear()
            due, cost = await patiently(self._timed_look)
            self._ready = {step.task.key: step for step in due}
            self._ours &= self._ready.keys()
            steps = [step for key in self._ready if (step := self._pending(key))]
            for step in steps:
                if step.task.phase.heavy:
                    offer_job(step)
            await wake(self._unwoken([step for step in steps if not step.task.phase.heavy]))
            # With many series, looking must leave most of the time for the steps themselves.
            with suppress(TimeoutError):
                pause = min(max(_TICK_SECONDS, 20 * cost), 10 * _TICK_SECONDS)
                await asyncio.wait_for(self._look_again.wait(), pause)

    def _timed_look(self) -> tuple[list[Step], float]:
        began = time.thread_time()
        return sorted(self._due_steps(), key=_urgency), time.thread_time() - began

    def _pending(self, key: str) -> Step | None:
        step = self._ready.get(key)
        return None if step is None or self._done.get(key) == step.cursor.version else step

    def _unwoken(self, steps: list[Step]) -> list[Step]:
        now = time.monotonic()
        self._woken = {s: at for s, at in self._woken.items() if now < at + _WAKE_AGAIN_SECONDS}
        steps = [
            step
            for step in steps
            if step.task.key not in self._ours
            and (step.task.key, step.cursor.version) not in self._woken
        ]
        self._woken |= {(step.task.key, step.cursor.version): now for step in steps}
        return steps


def _urgency(step: Step) -> tuple[int, int, int]:
    """Gates first, then what news brought, then whatever a forecast needs, and then the rest."""
    phase, product = step.task.phase, step.task.product
    if phase is Phase.CORRECT or (phase is Phase.FORECAST and not product.on_drivers):
        return 0, step.due, phase
    if phase is Phase.FORECAST or (phase is Phase.SETTLE and product.on_readings):
        return 1, phase, step.due
    return 2 if phase is Phase.TRAIN else 3, phase, step.due
