"""Run steps and commit them. One series' failure becomes an alert, and stops no other."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from winnow.forecaster.outcome import Job, Outcome
from winnow.schedule.cursor import Cursor
from winnow.schedule.tasks import Phase, Step
from winnow.schemas.outputs import Forecast
from winnow.steps.alerts import transitions
from winnow.steps.forecast import advise, forecast
from winnow.steps.learning import correct, inspect, revalue, settle, train
from winnow.steps.pretrained import pretrained
from winnow.steps.revise import revise_hasty
from winnow.store.database import DATABASE_AWAY
from winnow.store.store import Store

log = logging.getLogger(__name__)
T = TypeVar("T")

STEPS_AT_ONCE = 25
"""More light steps in a batch would save little, and keep the first of them waiting."""
_TOGETHER = {Phase.FORECAST: forecast, Phase.ADVISE: advise}
_LIGHT = {Phase.SETTLE: settle, Phase.CORRECT: correct, Phase.INSPECT: inspect}
_HEAVY = {Phase.REVALUE: revalue, Phase.TRAIN: train, Phase.PRETRAINED: pretrained}

Committed = tuple[Cursor, Outcome] | None
"""Where a step left its task, and what it changed. None where somebody else did it first."""


def run_light(store: Store, steps: Sequence[Step]) -> list[Committed]:
    """Run light steps, of which none needs another's result, and store them in one transaction."""
    phase, made = steps[0].task.phase, {}
    together = [step for step in steps if step.task.phase is phase and not step.revises]
    if len(together) > 1 and (run := _TOGETHER.get(phase)):
        try:
            made = dict(zip((step.task for step in together), run(store, together), strict=True))
        except DATABASE_AWAY:
            raise
        except Exception:
            log.warning("A batch of forecasts failed, so each is made alone.")
    outcomes = [
        made.get(step.task) or _guarded(step, partial(_alone, store, step)) for step in steps
    ]
    return commit(store, steps, outcomes)


def commit(store: Store, steps: Sequence[Step], outcomes: Sequence[Outcome]) -> list[Committed]:
    """Store each step's outcome, with the alerts that it begins or ends."""
    moves = []
    for step, outcome in zip(steps, outcomes, strict=True):
        outcome.conditions.setdefault((step.task.series.name, "step_failed"), None)
        firing, alerts = transitions(step.cursor, step.due, outcome.conditions)
        # Other messages name a forecast by its id, so it has been sealed already.
        outcome.messages = [
            m if isinstance(m, Forecast) else m.sealed() for m in outcome.messages + alerts
        ]
        moves.append((step.moved._replace(alerts=firing), outcome))
    stored = store.commit_all(moves)
    return [move if is_stored else None for move, is_stored in zip(moves, stored, strict=True)]


@dataclass
class Running:
    """A heavy step that has read the store, and whose calls, if any, are with the processes."""

    store: Store
    step: Step
    work: Outcome | Job
    futures: list[Future[Any]] = field(default_factory=list)

    def commit(self) -> Committed:
        """Wait for the results and store them."""
        step, work = self.step, self.work
        if isinstance(work, Job):
            finish = work.finish
            work = _guarded(step, lambda: finish([future.result() for future in self.futures]))
        return commit(self.store, [step], [work])[0]


def start(store: Store, step: Step, processes: Executor) -> Running:
    """Hand a heavy step's work to the processes."""
    work = _guarded(step, partial(_HEAVY[step.task.phase], store, step))
    futures = [processes.submit(call) for call in work.calls] if isinstance(work, Job) else []
    return Running(store, step, work, futures)


def failure(step: Step, cause: str) -> Outcome:
    """The outcome of a step that could not be done."""
    problem = f"{step.task.phase.label} failed: {cause}"
    failed = Outcome(conditions={(step.task.series.name, "step_failed"): problem[:500]})
    if step.revises:  # Or it would be tried again without end.
        failed.conditions[step.task.series.name, "ingest_behind"] = None
    return failed


def _alone(store: Store, step: Step) -> Outcome:
    if step.revises:
        return revise_hasty(store, step)
    if run := _TOGETHER.get(step.task.phase):
        return run(store, [step])[0]
    return _LIGHT[step.task.phase](store, step)


def _guarded(step: Step, work: Callable[[], T]) -> T | Outcome:
    try:
        return work()
    except (*DATABASE_AWAY, BrokenExecutor):
        raise
    except Exception as error:
        log.exception("%s failed", step.task.key, extra={"task": step.task.key})
        return failure(step, f"{type(error).__name__}: {error}")
