"""A worker's life: wait for the servers, work, and stop."""

import asyncio
import gc
import logging
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from enum import IntEnum
from tempfile import TemporaryDirectory

from winnow.agents.service import Service
from winnow.schedule.tasks import tasks_of
from winnow.schemas.roles import Role
from winnow.schemas.settings import Settings
from winnow.steps.processes import collect_garbage_seldom, cores, use_one_thread
from winnow.streams import troubles
from winnow.streams.app import KAFKA_AWAY
from winnow.streams.endpoints import Verdict, serving
from winnow.streams.gauges import TroubleGauge
from winnow.streams.metrics import Metrics
from winnow.streams.patience import leaving_on_error, patiently

log = logging.getLogger(__name__)

_STALE_SECONDS = 15
_RESTARTED = "RESTARTED_WINNOW_WORKER"


class _Ending(IntEnum):
    AGAIN = -1
    DONE = 0
    UNFINISHED = 1


class Worker:
    """One process of the service. With `span` it runs on a simulated clock."""

    def __init__(self, settings: Settings, role: Role, span: tuple[int, int] | None) -> None:
        tasks = tasks_of(settings)
        self._settings, self._span, self._metrics = settings, span, Metrics(settings, tasks)
        restarted = _RESTARTED in os.environ
        self._make_service = lambda: Service(settings, tasks, self._metrics, role, span, restarted)
        self._service: Service | None = None
        self._beat = time.time()
        self._metrics.ready.set_function(lambda: not self._readiness().problems)
        self._metrics.registry.register(TroubleGauge())

    def run(self) -> None:
        """Work until the simulation is over or a signal comes, and then end the process."""
        if not self._settings.pretrained:
            log.info("Forecasts do without a pretrained model, since pretrained = false.")
        use_one_thread()
        collect_garbage_seldom()
        # A step lets go of the interpreter at each query, and by default waits 5 ms to get it back.
        sys.setswitchinterval(0.001)
        checks = {"/healthz": self._health, "/readyz": self._readiness}
        endpoints = serving(self._settings.metrics.listen, self._metrics.registry, checks)
        # Not asyncio.run, which would wait for threads that are in the middle of a training.
        with endpoints, TemporaryDirectory() as folder:
            ending = asyncio.new_event_loop().run_until_complete(self._serve(folder))
        if ending is _Ending.AGAIN:
            os.execve(
                sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {_RESTARTED: "1"}
            )
        log.info("Stopped")
        os._exit(ending)

    async def _serve(self, folder: str) -> _Ending:
        stop, loop = asyncio.Event(), asyncio.get_running_loop()
        loop.set_default_executor(ThreadPoolExecutor(cores() + 8))
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, stop.set)
        connecting = asyncio.create_task(patiently(self._make_service))
        while not (stop.is_set() or connecting.done()):
            await self._pulse()
        if not stop.is_set():
            self._service = service = connecting.result()
            gc.freeze()  # Or each collection would walk through all that has been imported.
            working = asyncio.create_task(_work(service, folder))
            while not (stop.is_set() or service.clock.over or service.broken or working.done()):
                await self._pulse()
            working.cancel()
            await service.stop()
            if service.clock.over:
                return _Ending.DONE
        if stop.is_set():
            return _Ending.UNFINISHED if self._span else _Ending.DONE
        log.warning(
            "Its topics or its connection to Kafka have changed, so this worker starts again."
        )
        return _Ending.AGAIN

    async def _pulse(self) -> None:
        self._beat = time.time()
        await asyncio.sleep(0.1)

    def _health(self) -> Verdict:
        return Verdict(
            ["the event loop is stuck"] * (time.time() > self._beat + 4 * _STALE_SECONDS)
        )

    def _readiness(self) -> Verdict:
        """A silent feed is told, but is no fault of this worker's."""
        service, problems = self._service, [trouble.cause for trouble in troubles.current()]
        if service is None or time.time() > service.progress.checked_at + _STALE_SECONDS:
            return Verdict(problems or ["waiting for Kafka or the database"])
        return Verdict(
            problems + ["joining the consumer group"] * (not service.started),
            service.lookout.silent_feeds,
        )


async def _work(service: Service, folder: str) -> None:
    with leaving_on_error():
        try:
            await service.work(folder)
        except KAFKA_AWAY as error:
            log.warning("Faust could not start: %r", error)
            await asyncio.sleep(2)
