"""What is due on the wall clock, where facts are still arriving and steps can be missed.

A step has the due time that it would have in a replay, wherever that is still of any use.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

from winnow.schedule.agenda import Agenda
from winnow.schedule.order import in_order, turn
from winnow.schedule.tasks import Phase, Step, Task
from winnow.schemas.durations import HOUR
from winnow.schemas.series import Series

GRACE_SECONDS = 20.0
"""The longest that a gate waits for ingest, and that an event waits for its feed to pause."""
_QUIET_SECONDS = 2.0
"""How long a feed must pause, so that a step has the rest of its day's prices or its pool."""
_QUIET_FOR_A_RUN_SECONDS = 0.08
"""The same for a weather run. Where the rest of it comes later, so does another forecast."""
_WAIT_FOR_TRAINING_SECONDS = 600.0
_INSPECT_EVERY_SECONDS = 900
_SPARE_FOR_READERS_SECONDS, _PAUSE_OF_THE_STUCK_SECONDS = 6.0, 2.0
_PLAN_AGAIN_SECONDS = 60
_SETTLES_AT_ONCE, _TASKS_FOR_ONE_MORE = 10, 500
_IN_TURN = (Phase.SETTLE, Phase.CORRECT, Phase.FORECAST)


@dataclass
class _Wait:
    """An overdue task: since when, and when its inputs last had news."""

    version: int
    news: int
    since: float
    changed: float
    gate: int | None
    holds_until: float
    step: Step | None = None
    pending: int = -1
    """How many of the tasks that it needs were still to come at the last look."""
    moved: float = 0.0
    """When that last changed, or when it was still waiting for something else."""


class LiveAgenda:
    """Of the steps that are overdue, those that still matter, once ingest has caught up."""

    def __init__(self, agenda: Agenda) -> None:
        self._agenda = agenda
        self._wake_at: dict[str, float] = {}
        self._waits: dict[str, _Wait] = {}
        self._markets: dict[str, list[Task]] = {}
        self.news_at = 0.0
        """When the newest weather run was seen whose forecast is not yet ready; else 0."""
        for task in agenda.tasks.values():
            if task.pool.kind.schedule.corrects and task.phase in _IN_TURN:
                self._markets.setdefault(task.series.name, []).append(task)

    def ready(self, now: float, ingested_through: Callable[[Series], float]) -> list[Step]:
        """The steps to run now. A series' records from before `ingested_through` are all stored."""
        tasks = self._agenda.tasks
        touched = set(self._agenda.refresh(_SETTLES_AT_ONCE + len(tasks) // _TASKS_FOR_ONE_MORE))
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
        news_at = 0.0
        for key, wait in self._waits.items():
            if wait.step is None:
                task = tasks[key]
                untrained = (task.pool, task.product) in training
                wait.step = self._step(task, wait, now, ingested_through(task.series), untrained)
                if wait.step is None and _follows_a_run(task, wait):
                    news_at = max(news_at, wait.since)
        self.news_at = news_at
        return in_order(wait.step for wait in self._waits.values() if wait.step)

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
        if self._owes_revision(task) or self._agenda.seen(task) != cursor.seen:
            return -math.inf
        regular = cursor.done + _INSPECT_EVERY_SECONDS if task.phase is Phase.INSPECT else math.inf
        return regular if due is None else min(due, regular)

    def _owes_revision(self, task: Task) -> bool:
        return "ingest_behind" in self._agenda.cursors[task.key].alerts.get(task.series.name, ())

    def _wait(self, task: Task, touched: bool, now: float) -> _Wait:
        wait, cursor = self._waits.get(task.key), self._agenda.cursors[task.key]
        if wait and not touched and now < wait.holds_until:
            return wait
        gate, holds_until = _missed_gate(task, cursor.done, int(now)), now + _PLAN_AGAIN_SECONDS
        if task.phase is Phase.FORECAST:
            holds_until = min(
                holds_until, task.product.next_gate(task.series, int(now)) or math.inf
            )
        news, since, changed = self._agenda.revision(task.inputs).batches, now, now
        if wait and wait.version == cursor.version and (wait.gate or not gate):
            since, changed = wait.since, wait.changed if wait.news == news else now
        return _Wait(cursor.version, news, since, changed, gate, holds_until)

    def _step(
        self, task: Task, wait: _Wait, now: float, through: float, untrained: bool
    ) -> Step | None:
        """The task's step, unless it is still to wait."""
        cursor = self._agenda.cursors[task.key]
        if self._owes_revision(task):
            if through >= cursor.done + 1 and not self._pending(
                task, cursor.done, or_revision=True
            ):
                return Step(task, cursor.done, cursor, cursor.seen, int(now), revises=True)
            if wait.gate is None:  # Whatever news there is will be in that revision.
                return None
        # Results that came long ago, while no worker ran, need no pause each.
        planned = self._agenda.due[task.key] if task.phase is Phase.CORRECT else None
        is_old_news = planned is not None and through >= planned + GRACE_SECONDS
        if not (is_old_news or _may_run(task, wait, now, through, untrained)):
            wait.moved = now
            return None
        due, behind = self._due(task, wait, int(now)), bool(wait.gate and through < wait.gate + 1)
        if (pending := self._pending(task, due)) and _waits_for_others(task, wait, pending, now):
            return None
        behind = behind or bool(wait.gate and self._pending(task, due, or_revision=True))
        can_wait = wait.gate is None or now < wait.since + GRACE_SECONDS
        if can_wait and self._is_out_of_turn(task, due):
            return None
        # A gate does not deal with the news that came after it.
        is_current = due >= self._agenda.revision(task.triggers).withdrawn_at
        seen = self._agenda.seen(task) if is_current else cursor.seen
        return Step(task, due, cursor, seen, int(now), behind)

    def _pending(self, task: Task, due: int, or_revision: bool = False) -> int:
        """How many of the tasks that it needs have a step to come by then, or owe a revision."""
        agenda = self._agenda
        return sum(
            ((theirs := agenda.due[key]) is not None and theirs <= due)
            or (or_revision and self._owes_revision(agenda.tasks[key]))
            for key in task.needs
        )

    def _due(self, task: Task, wait: _Wait, now: int) -> int:
        cursor, planned = self._agenda.cursors[task.key], self._agenda.due[task.key]
        if wait.gate is not None:
            return wait.gate
        if task.phase in (Phase.SETTLE, Phase.CORRECT) and planned is not None and planned <= now:
            return planned
        if task.follows and not task.phase.routine:  # With none planned, it follows a revision.
            return planned or max(cursor.done + 1, now)
        # Of the events since the last step, only the newest runs.
        arrival = self._agenda.ledger.facts.last_arrival(task.triggers, now) or 0
        if not task.phase.routine:
            return max(
                cursor.done + 1,
                arrival,
                min(self._agenda.revision(task.triggers).withdrawn_at, now),
            )
        is_as_planned = not cursor.version or self._agenda.seen(task) == cursor.seen
        if task.phase.heavy and is_as_planned and planned and planned <= now < planned + HOUR:
            return max(planned, arrival)
        return max(cursor.done, now)

    def _is_out_of_turn(self, task: Task, due: int) -> bool:
        """A market's score feeds its correction, and that its next bid, so these go in order."""
        for other in self._markets.get(task.series.name, ()) if task.phase in _IN_TURN else ():
            if other is task:
                continue
            planned, wait = self._agenda.due[other.key], self._waits.get(other.key)
            if self._agenda.is_stale(other.key):
                return True
            if wait and (theirs := wait.gate or planned) is not None:
                # Of a market's own forecasts, only a gate's time is fixed.
                is_fixed = other.phase is not Phase.FORECAST or wait.gate
                if is_fixed and turn(theirs, other) < turn(due, task):
                    return True
        return False


def _waits_for_others(task: Task, wait: _Wait, pending: int, now: float) -> bool:
    """While they keep coming, and for one that is stuck until shortly before the grace is over.

    Each layer waits a little longer than the one beneath it, so that it gets that one's forecast.
    """
    if pending != wait.pending:
        wait.pending, wait.moved = pending, now
    layer = task.series.links.depth + (task.phase is Phase.ADVISE)
    longest = min(GRACE_SECONDS - _SPARE_FOR_READERS_SECONDS + 2 * layer, GRACE_SECONDS)
    if task.phase is Phase.TRAIN:
        longest = _WAIT_FOR_TRAINING_SECONDS
    return now < max(wait.since + longest, wait.moved + layer * _PAUSE_OF_THE_STUCK_SECONDS)


def _may_run(task: Task, wait: _Wait, now: float, ingested_through: float, untrained: bool) -> bool:
    if task.phase is Phase.ADVISE:  # Its forecast has waited for ingest already.
        return True
    if wait.gate is not None:
        return ingested_through >= wait.gate + 1 or now >= wait.since + GRACE_SECONDS
    if _follows_a_run(task, wait):
        return now >= min(
            wait.changed + _QUIET_FOR_A_RUN_SECONDS, wait.since + _QUIET_SECONDS
        ) and (ingested_through >= wait.since or now >= wait.since + GRACE_SECONDS)
    if task.phase is Phase.FORECAST and untrained and now < wait.since + _WAIT_FOR_TRAINING_SECONDS:
        return False
    return ingested_through >= min(wait.changed + _QUIET_SECONDS, wait.since + GRACE_SECONDS)


def _follows_a_run(task: Task, wait: _Wait) -> bool:
    return task.phase is Phase.FORECAST and wait.gate is None and not task.product.on_readings


def _missed_gate(task: Task, done: int, now: int) -> int | None:
    if task.phase is not Phase.FORECAST:
        return None
    after = max(done, task.product.oldest_open_gate(task.series, now) - 1)
    gate = task.product.next_gate(task.series, after)
    return gate if gate is not None and gate <= now else None
