"""Run a step and commit it. One series' failure becomes an alert, and stops no other."""

import logging
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from winnow.forecaster.outcome import Job, Outcome
from winnow.schedule.tasks import Phase, Step
from winnow.schemas.outputs import Forecast
from winnow.steps.alerts import transitions
from winnow.steps.forecast import forecast
from winnow.steps.learning import correct, inspect, revalue, settle, train
from winnow.steps.revise import revise_hasty
from winnow.store.database import DATABASE_AWAY
from winnow.store.store import Store

log = logging.getLogger(__name__)
T = TypeVar("T")

_STEPS: dict[Phase, Callable[[Store, Step], Outcome | Job]] = {
    Phase.SETTLE: settle,
    Phase.CORRECT: correct,
    Phase.INSPECT: inspect,
    Phase.REVALUE: revalue,
    Phase.TRAIN: train,
    Phase.FORECAST: forecast,
}


@dataclass
class Running:
    """A step that has read the store, and whose heavy calls, if any, are with the processes."""

    store: Store
    step: Step
    work: Outcome | Job
    futures: list[Future[Any]] = field(default_factory=list)

    def commit(self) -> Outcome | None:
        """Wait for the results and store them. None where somebody else did the step first."""
        step, work = self.step, self.work
        if isinstance(work, Job):
            finish = work.finish
            work = _guarded(step, lambda: finish([future.result() for future in self.futures]))
        work.conditions.setdefault((step.task.series.name, "step_failed"), None)
        firing, alerts = transitions(step.cursor, step.due, work.conditions)
        # Other messages name a forecast by its id, so it has been sealed already.
        work.messages = [
            m if isinstance(m, Forecast) else m.sealed() for m in work.messages + alerts
        ]
        return work if self.store.commit(step.moved._replace(alerts=firing), work) else None


def start(store: Store, step: Step, processes: Executor) -> Running:
    """Do a light step's work, or hand a heavy one's to the processes."""
    work = _guarded(
        step, partial(revise_hasty if step.revises else _STEPS[step.task.phase], store, step)
    )
    futures = [processes.submit(call) for call in work.calls] if isinstance(work, Job) else []
    return Running(store, step, work, futures)


def _guarded(step: Step, work: Callable[[], T]) -> T | Outcome:
    try:
        return work()
    except (*DATABASE_AWAY, BrokenExecutor):
        raise
    except Exception as error:
        log.exception("%s failed", step.task.key, extra={"task": step.task.key})
        problem = f"{step.task.phase.label} failed: {type(error).__name__}: {error}"
        failed = Outcome(conditions={(step.task.series.name, "step_failed"): problem[:500]})
        if step.revises:  # Or it would be tried again without end.
            failed.conditions[step.task.series.name, "ingest_behind"] = None
        return failed
