"""Heavy steps: leased, and run outside any agent, since a rebalance waits for running events."""

import asyncio
import logging
import time
from concurrent.futures import BrokenExecutor

from winnow.agents.steps import Steps
from winnow.schedule.tasks import Step
from winnow.steps.processes import cores, end_pool, process_pool
from winnow.store.store import Store
from winnow.streams.metrics import Metrics
from winnow.streams.patience import leaving_on_error, patiently

log = logging.getLogger(__name__)

_LEASE_SECONDS = 12


class Jobs:
    """As many at a time as there are cores. The rest stay due, for this worker or another."""

    def __init__(self, store: Store, steps: Steps, metrics: Metrics, worker: str) -> None:
        self._store, self._steps, self._metrics, self._worker = store, steps, metrics, worker
        self._running: dict[str, asyncio.Task[None]] = {}
        self._retry_at: dict[str, float] = {}
        self._most = cores()
        self.processes = process_pool()

    def offer(self, step: Step) -> None:
        """Take up a step, if there is room."""
        key = step.task.key
        free = key not in self._running and len(self._running) < self._most
        if free and time.monotonic() >= self._retry_at.get(key, 0):
            self._running[key] = asyncio.create_task(self._run(step))

    def abandon(self) -> None:
        """End the running jobs. A job has stored nothing until it is done."""
        for job in self._running.values():
            job.cancel()
        end_pool(self.processes)

    async def _run(self, step: Step) -> None:
        key, processes = step.task.key, self.processes
        with leaving_on_error():
            try:
                if await self._lease(step):
                    with self._metrics.jobs.labels(step.task.phase.label).track_inprogress():
                        await self._work(step)
                else:
                    self._retry_at[key] = time.monotonic() + 1
            except BrokenExecutor:
                log.error("A process died in %s, perhaps for want of memory. It is retried.", key)
                self._retry_at[key] = time.monotonic() + 5 * _LEASE_SECONDS
                if self.processes is processes:
                    self.processes = process_pool()
            finally:
                del self._running[key]

    async def _work(self, step: Step) -> None:
        work = asyncio.create_task(self._steps.run_job(step, self.processes))
        try:
            while not (await asyncio.wait([work], timeout=_LEASE_SECONDS / 3))[0]:
                await self._lease(step)
        finally:
            work.cancel()
        work.result()

    async def _lease(self, step: Step) -> bool:
        lease = self._store.cursors.lease
        return await patiently(
            lambda: lease(step.cursor, self._worker, int(time.time()), _LEASE_SECONDS)
        )
