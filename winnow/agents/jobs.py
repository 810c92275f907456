"""Heavy steps: leased, and run outside any agent, since a rebalance waits for running events."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor

from winnow.agents.steps import run_step
from winnow.steps.processes import cores, process_pool
from winnow.steps.tasks import Step
from winnow.store.store import Store
from winnow.streams.metrics import Metrics
from winnow.streams.patience import leaving_on_error, patiently

log = logging.getLogger(__name__)

_LEASE_SECONDS = 12


class Jobs:
    """As many at a time as there are cores. The rest stay due, for this worker or another."""

    def __init__(
        self, store: Store, metrics: Metrics, worker: str, finished: Callable[[Step], None]
    ) -> None:
        self._store, self._metrics, self._worker, self._finished = store, metrics, worker, finished
        self._running: dict[str, asyncio.Task[None]] = {}
        self._retry_at: dict[str, float] = {}
        self.pool = process_pool()

    def offer(self, step: Step) -> None:
        """Take up a step, if there is room."""
        key = step.task.key
        free = key not in self._running and len(self._running) < cores()
        if free and time.monotonic() >= self._retry_at.get(key, 0):
            self._running[key] = asyncio.create_task(self._run(step))

    async def _run(self, step: Step) -> None:
        key, pool = step.task.key, self.pool
        with leaving_on_error():
            try:
                if await self._lease(step):
                    await self._work(step)
                else:
                    self._retry_at[key] = time.monotonic() + 1
            except BrokenExecutor:
                log.error("A process died in %s, perhaps for want of memory. It is retried.", key)
                self._retry_at[key] = time.monotonic() + 5 * _LEASE_SECONDS
                if self.pool is pool:
                    self.pool = process_pool()
            finally:
                del self._running[key]

    async def _work(self, step: Step) -> None:
        work = asyncio.create_task(patiently(run_step, self._store, step, self.pool, self._metrics))
        while not (await asyncio.wait([work], timeout=_LEASE_SECONDS / 3))[0]:
            await self._lease(step)
        work.result()
        self._finished(step)

    async def _lease(self, step: Step) -> bool:
        lease = self._store.cursors.lease
        return await patiently(lease, step.cursor, self._worker, int(time.time()), _LEASE_SECONDS)
