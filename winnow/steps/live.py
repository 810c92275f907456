"""What is due on the wall clock, where facts are still arriving and steps can be missed."""

import math
from dataclasses import dataclass

from winnow.steps.agenda import Agenda
from winnow.steps.tasks import Phase, Step, Task
from winnow.store.facts import Revision
from winnow.timeline.facts import Stream

GRACE_SECONDS = 20.0
"""The longest that a gate waits for ingest, and that an event waits for its feed to pause."""
_QUIET_SECONDS = 2.0
"""How long a feed must pause, so that a step has the rest of its day's prices or its pool."""
_QUIET_FOR_A_RUN_SECONDS = 0.15
"""The same for a weather run. Where the rest of it comes later, so does another forecast."""
_WAIT_FOR_TRAINING_SECONDS = 600.0
_INSPECT_EVERY_SECONDS = 900
_PLAN_AGAIN_SECONDS = 60
_SETTLES_AT_ONCE = 10


@dataclass
class _Wait:
    """An overdue task: since when, and when its inputs last had news."""

    version: int
    news: int
    since: float
    changed: float
    gate: int | None
    planned: float
    step: Step | None = None


class LiveAgenda:
    """Of the steps that are overdue, those that still matter, once ingest has caught up."""

    def __init__(self, agenda: Agenda) -> None:
        self._agenda = agenda
        self._wake_at: dict[str, float] = {}
        self._waits: dict[str, _Wait] = {}

    def ready(self, now: float, ingested_through: float) -> list[Step]:
        """The steps to run now. Every record sent before `ingested_through` is in the store."""
        tasks, touched = self._agenda.tasks, set(self._agenda.refresh(_SETTLES_AT_ONCE))
        self._wake_at |= {key: self._wake_time(tasks[key]) for key in touched}
        self._waits = {
            key: self._wait(tasks[key], key in touched, now)
            for key, wake_at in self._wake_at.items()
            if wake_at <= now
        }
        training = {
            (task.pool, task.product)
            for task in map(tasks.__getitem__, self._waits)
            if task.phase is Phase.TRAIN
        }
        for key, wait in self._waits.items():
            task = tasks[key]
            untrained = (task.pool, task.product) in training
            if wait.step is None and _may_run(task, wait, now, ingested_through, untrained):
                wait.step = self._step(task, wait.gate, int(now))
        steps = [wait.step for wait in self._waits.values() if wait.step]
        return sorted(steps, key=lambda step: (step.due, step.task.phase))

    def longest_waits(self, now: float) -> dict[Phase, float]:
        """For each phase, the seconds that its oldest overdue step has waited."""
        longest = dict.fromkeys(Phase, 0.0)
        for key, wait in self._waits.items():
            phase = self._agenda.tasks[key].phase
            # A planning forecast may rightly be waiting for its training.
            if phase is not Phase.FORECAST or wait.gate or wait.step:
                longest[phase] = max(longest[phase], now - wait.since)
        return longest

    def _wake_time(self, task: Task) -> float:
        cursor, due = self._agenda.cursors[task.key], self._agenda.due[task.key]
        # Backfill is dated before the last step, so only a stream's revision shows that it came.
        if self._mark(task) != cursor.seen:
            return -math.inf
        regular = cursor.done + _INSPECT_EVERY_SECONDS if task.phase is Phase.INSPECT else math.inf
        return regular if due is None else min(due, regular)

    def _wait(self, task: Task, touched: bool, now: float) -> _Wait:
        wait, cursor = self._waits.get(task.key), self._agenda.cursors[task.key]
        if wait and not touched and now < wait.planned + _PLAN_AGAIN_SECONDS:
            return wait
        news, since, changed = self._count(task.inputs).batches, now, now
        if wait and wait.version == cursor.version:
            since, changed = wait.since, wait.changed if wait.news == news else now
        gate = _missed_gate(task, cursor.done, int(now))
        return _Wait(cursor.version, news, since, changed, gate, now)

    def _step(self, task: Task, gate: int | None, now: int) -> Step:
        cursor = self._agenda.cursors[task.key]
        if task.phase in (Phase.FORECAST, Phase.CORRECT):
            # Of the events since the last step, only the newest runs.
            arrival = self._agenda.store.facts.last_arrival(task.triggers, now)
            due = max(cursor.done + 1, gate or 0, arrival or 0)
        else:
            due = max(cursor.done, now)
        return Step(task, due, cursor, self._mark(task), now, self._count(task.inputs).backfills)

    def _mark(self, task: Task) -> int | None:
        """A number that changes with whatever should wake the task, apart from the clock."""
        if task.phase.routine:
            return task.fingerprint + self._count(task.inputs).backfills
        return self._count(task.triggers).batches or None

    def _count(self, streams: list[Stream]) -> Revision:
        revisions = [self._agenda.revisions.get(stream, Revision()) for stream in streams]
        return Revision(sum(r.batches for r in revisions), sum(r.backfills for r in revisions))


def _may_run(task: Task, wait: _Wait, now: float, ingested_through: float, untrained: bool) -> bool:
    if wait.gate is not None:
        return ingested_through >= wait.gate + 1 or now >= wait.since + GRACE_SECONDS
    if task.phase is Phase.FORECAST and not task.product.on_readings:
        return now >= min(
            wait.changed + _QUIET_FOR_A_RUN_SECONDS, wait.since + _QUIET_SECONDS
        ) and (ingested_through >= wait.since or now >= wait.since + GRACE_SECONDS)
    if task.phase is Phase.FORECAST and untrained and now < wait.since + _WAIT_FOR_TRAINING_SECONDS:
        return False
    return ingested_through >= min(wait.changed + _QUIET_SECONDS, wait.since + GRACE_SECONDS)


def _missed_gate(task: Task, done: int, now: int) -> int | None:
    if task.phase is not Phase.FORECAST:
        return None
    after = max(done, task.product.oldest_open_gate(task.series, now) - 1)
    gate = task.product.next_gate(task.series, after)
    return gate if gate is not None and gate <= now else None
