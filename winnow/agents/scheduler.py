"""The timer: work out what is due, and wake whoever is to do it."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from winnow.steps.tasks import Step
from winnow.streams.patience import patiently
from winnow.streams.relay import send_all

_TICK_SECONDS = 0.2
_WAKE_AGAIN_SECONDS = 3.0


class Scheduler:
    """Light steps are woken through the steps topic, whose partitions share them among workers."""

    def __init__(self, due_steps: Callable[[], list[Step]]) -> None:
        self._due_steps = due_steps
        self._ready: dict[str, Step] = {}
        self._woken: dict[tuple[str, int], float] = {}
        self._done: dict[str, int] = {}
        self._changed = asyncio.Event()

    def take(self, key: str) -> Step | None:
        """A task's step, if it is due as this worker last saw the store."""
        step = self._ready.get(key)
        return None if step is None or self._done.get(key) == step.cursor.version else step

    def finished(self, step: Step) -> None:
        """Look again at once: the next phase may have been waiting for this step."""
        self._done[step.task.key] = step.cursor.version
        self._changed.set()

    async def run(self, app: Any, topic: str, offer_job: Callable[[Step], None]) -> None:
        """Tick until cancelled."""
        while True:
            self._changed.clear()
            self._ready = {step.task.key: step for step in await patiently(self._due_steps)}
            steps = [step for key in self._ready if (step := self.take(key))]
            for step in steps:
                if step.task.phase.heavy:
                    offer_job(step)
            await self._wake(app, topic, [step for step in steps if not step.task.phase.heavy])
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), _TICK_SECONDS)

    async def _wake(self, app: Any, topic: str, steps: list[Step]) -> None:
        now = time.monotonic()
        self._woken = {
            step: at for step, at in self._woken.items() if now < at + _WAKE_AGAIN_SECONDS
        }
        steps = [step for step in steps if (step.task.key, step.cursor.version) not in self._woken]
        self._woken |= {(step.task.key, step.cursor.version): now for step in steps}
        await send_all(app, [(topic, step.task.series.name, step.task.key) for step in steps])
