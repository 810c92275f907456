"""What is due on the wall clock, where facts are still arriving and steps can be missed."""

from collections.abc import Mapping
from dataclasses import dataclass

from winnow.steps.agenda import Agenda
from winnow.steps.tasks import Phase, Step, Task
from winnow.store.cursors import Cursor
from winnow.store.facts import Revision
from winnow.timeline.facts import Stream

GRACE_SECONDS = 20.0
"""The longest that a gate waits for ingest, and that an event waits for its feed to pause."""
_QUIET_SECONDS = 2.0
"""How long a feed must pause, so that a step has the rest of its day's prices or its pool."""
_WAIT_FOR_TRAINING_SECONDS = 600.0
_INSPECT_EVERY_SECONDS = 900


@dataclass
class _Wait:
    version: int
    news: int
    since: float
    changed: float


class LiveAgenda:
    """Of the steps that are overdue, those that still matter, once ingest has caught up."""

    def __init__(self, agenda: Agenda) -> None:
        self._agenda = agenda
        self._waits: dict[str, _Wait] = {}

    def ready(self, now: float, ingested_through: float) -> list[Step]:
        """The steps to run now. Every record sent before `ingested_through` is in the store."""
        store = self._agenda.store
        cursors, revisions = store.cursors.read(), store.facts.revisions()
        overdue = [
            t for t in self._agenda.tasks.values() if self._is_due(t, cursors, revisions, now)
        ]
        training = {(task.pool, task.product) for task in overdue if task.phase is Phase.TRAIN}
        self._waits = {t.key: self._wait(t, cursors[t.key], revisions, now) for t in overdue}
        steps = []
        for task in overdue:
            wait, gate = self._waits[task.key], _missed_gate(task, cursors[task.key], int(now))
            if gate is not None:
                go = ingested_through >= gate + 1 or now >= wait.since + GRACE_SECONDS
            else:
                settled = min(wait.changed + _QUIET_SECONDS, wait.since + GRACE_SECONDS)
                go = ingested_through >= settled
                if task.phase is Phase.FORECAST and task.product.on_readings:
                    untrained = (task.pool, task.product) in training
                    go = go and not (untrained and now < wait.since + _WAIT_FOR_TRAINING_SECONDS)
            if go:
                steps.append(self._step(task, cursors[task.key], revisions, int(now)))
        return sorted(steps, key=lambda step: (step.due, step.task.phase))

    def _is_due(
        self,
        task: Task,
        cursors: Mapping[str, Cursor],
        revisions: Mapping[Stream, Revision],
        now: float,
    ) -> bool:
        if task.phase is Phase.INSPECT and now >= cursors[task.key].done + _INSPECT_EVERY_SECONDS:
            return True
        due = self._agenda.next_due(task, cursors, revisions)
        # Backfill is dated before the last step, so only a stream's revision shows that it came.
        return (due is not None and due <= now) or _mark(task, revisions) != cursors[task.key].seen

    def _wait(
        self, task: Task, cursor: Cursor, revisions: Mapping[Stream, Revision], now: float
    ) -> _Wait:
        news = sum(revisions.get(stream, Revision()).batches for stream in task.inputs)
        wait = self._waits.get(task.key)
        if wait is None or wait.version != cursor.version:
            return _Wait(cursor.version, news, now, now)
        return wait if wait.news == news else _Wait(cursor.version, news, wait.since, now)

    def _step(
        self, task: Task, cursor: Cursor, revisions: Mapping[Stream, Revision], now: int
    ) -> Step:
        if task.phase in (Phase.FORECAST, Phase.CORRECT):
            # Of the events since the last step, only the newest runs.
            arrival = self._agenda.store.facts.last_arrival(task.triggers, now)
            due = max(cursor.done + 1, _missed_gate(task, cursor, now) or 0, arrival or 0)
        else:
            due = max(cursor.done, now)
        return Step(task, due, cursor, _mark(task, revisions), now)


def _missed_gate(task: Task, cursor: Cursor, now: int) -> int | None:
    if task.phase is not Phase.FORECAST:
        return None
    after = max(cursor.done, task.product.oldest_open_gate(task.series, now) - 1)
    gate = task.product.next_gate(task.series, after)
    return gate if gate is not None and gate <= now else None


def _mark(task: Task, revisions: Mapping[Stream, Revision]) -> int | None:
    """A number that changes with whatever should wake the task, apart from the clock."""
    if task.phase.routine:
        backfills = sum(revisions.get(stream, Revision()).backfills for stream in task.inputs)
        return task.pool.recipe + backfills
    return sum(revisions.get(stream, Revision()).batches for stream in task.triggers) or None
