"""Processes that run a large fleet's light steps, so that a worker forecasts on every core."""

import gc
import logging
import multiprocessing
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import fields
from functools import cached_property
from typing import Any

from winnow.schedule.tasks import Step, tasks_of
from winnow.schemas.errors import ServerAway
from winnow.schemas.outputs import Forecast, stamp
from winnow.schemas.settings import Settings
from winnow.steps.processes import prepare_process
from winnow.steps.runner import Committed, run_light
from winnow.store.database import DATABASE_AWAY, database_failed
from winnow.store.store import Store
from winnow.streams.logs import logs_json, start_logging
from winnow.streams.metrics import StepDone

log = logging.getLogger(__name__)


class Lane:
    """One process, with its own store connection and caches. Its methods block."""

    def __init__(self, settings: Settings) -> None:
        context, start = multiprocessing.get_context("spawn"), (settings, logs_json())
        self._process = ProcessPoolExecutor(1, context, _begin, start)

    def run(self, steps: Sequence[Step]) -> list[StepDone | None]:
        """As `run_batch`. A task goes by its key, since it holds the settings of its whole pool."""
        plain = [
            [step.task.key, *(getattr(step, f.name) for f in fields(step)[1:])] for step in steps
        ]
        return self._process.submit(_run, plain).result()


def run_batch(store: Store, steps: Sequence[Step]) -> list[StepDone | None]:
    """Run light steps to their commit. None for one that somebody else did first."""
    began = time.monotonic()
    committed = run_light(store, steps)
    seconds = (time.monotonic() - began) / len(steps)
    return [reported(step, one, seconds) for step, one in zip(steps, committed, strict=True)]


def reported(step: Step, committed: Committed, seconds: float) -> StepDone | None:
    """Log a step that changed something, and give what the metrics count of it."""
    if committed is None:
        return None
    task, outcome = step.task, committed[1]
    if outcome.messages or (task.phase.heavy and outcome.state):
        about = {"series": task.series.name, "due": stamp(step.due), "seconds": round(seconds, 4)}
        log.info("Did %s", task.key, extra=about | {"task": task.key})
    made = [message for message in outcome.messages if isinstance(message, Forecast)]
    fallbacks, warned = (
        sum(m.fallback is not None for m in made),
        sum(bool(m.warnings) for m in made),
    )
    return StepDone(seconds, len(made), fallbacks, warned)


class _Inside:
    """What a lane's process keeps."""

    def __init__(self, settings: Settings) -> None:
        self._url, self.tasks = settings.store.url, {task.key: task for task in tasks_of(settings)}

    @cached_property
    def store(self) -> Store:
        """Opened for a batch, so that the worker hears of a database that is away, and waits."""
        return Store(self._url)


_inside: _Inside
"""Set only within a lane's process."""


def _begin(settings: Settings, as_json: bool) -> None:
    global _inside
    prepare_process()
    start_logging(as_json)
    _inside = _Inside(settings)
    gc.freeze()


def _run(plain: list[list[Any]]) -> list[StepDone | None]:
    store, steps = _inside.store, [Step(_inside.tasks[key], *rest) for key, *rest in plain]
    try:
        return run_batch(store, steps) if steps else []
    except DATABASE_AWAY as error:  # It holds its statement's values, which may not pickle.
        raise ServerAway(database_failed(error), "database") from None
