"""What is due. It follows from the settings, the facts and the last step done, and nothing else."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import islice

from winnow.forecaster.outside.pretrained import BEFORE_THE_GATE
from winnow.progress import Show
from winnow.schedule.cursor import Cursor, Seen
from winnow.schedule.ledger import Ledger
from winnow.schedule.order import earliest
from winnow.schedule.settlement import settlement_times
from winnow.schedule.tasks import Phase, Step, Task
from winnow.schemas.durations import DAY, HOUR
from winnow.schemas.outputs import stamp
from winnow.schemas.series import Series
from winnow.timeline.facts import Stream
from winnow.timeline.grid import Grid
from winnow.timeline.source import Revision

_HEAVY_WORK_BEFORE_GATE = 2 * HOUR
_DOING = {Phase.TRAIN: ", training", Phase.REVALUE: ", valuing days"}
_RETRY_SETTLING = 6 * HOUR


class Agenda:
    """The next step of each task. A due time is worked out again only when its inputs change."""

    def __init__(self, ledger: Ledger, tasks: Iterable[Task], start: int) -> None:
        """A task that has never run begins at `start`."""
        self.ledger, self._start = ledger, start
        self.tasks = {task.key: task for task in tasks}
        self.cursors: dict[str, Cursor] = {}
        self.revisions: dict[Stream, Revision] = {}
        self.due: dict[str, int | None] = {}
        """When each task's next step falls due, if anything yet says so."""
        self._changes = (-1, -1)
        self._stale: dict[str, bool] = {}
        """The tasks whose due time is out of date, and whether `refresh` has yet to name them."""
        self._touched_by: dict[Stream | str, list[str]] = defaultdict(list)
        settles = {t.series.name: t.key for t in self.tasks.values() if t.phase is Phase.SETTLE}
        for key, task in self.tasks.items():
            self._touched_by[key].append(key)
            for stream in task.inputs:
                self._touched_by[stream].append(key)
            for other in task.follows:
                self._touched_by[other].append(key)
            if task.phase in (Phase.FORECAST, Phase.ADVISE):
                self._touched_by[key].append(settles[task.series.name])
        ledger.cursors.begin(self.tasks, start)

    def earliest(self, end: int) -> list[Step]:
        """On a simulated clock: the steps of the first unfinished time and phase before `end`."""
        self.refresh()
        return self._earliest(end)

    def run_alone(
        self, end: int, run: Callable[[list[Step]], Iterable[Cursor]], show: Show
    ) -> None:
        """Have `run` do all the `earliest` steps in turn, on a ledger that nobody else writes.

        It gives the cursors that they leave, so the ledger need not be asked what has changed.
        """
        self.refresh()
        while steps := self._earliest(end):
            due, phase = steps[0].due, steps[0].task.phase
            share = max(due - self._start, 0) / max(end - self._start, 1)
            show(stamp(due)[:10] + _DOING.get(phase, ""), share)
            self._note({cursor.task: cursor for cursor in run(steps)}, [])
            self._derive_stale(None)

    def _earliest(self, end: int) -> list[Step]:
        first = earliest(
            (due, task)
            for key, task in self.tasks.items()
            if (due := self.due[key]) is not None and due < end
        )
        return [
            # All the facts are there from the start, so a count of batches would say nothing.
            Step(task, due, self.cursors[task.key], self.seen(task)._replace(batches=0))
            for due, task in first
        ]

    def refresh(self, most_settles: int | None = None) -> list[str]:
        """Catch up with the ledger, and name the tasks that it touched.

        A settlement's time is slow to find. Past `most_settles`, the rest wait for the next call.
        """
        self._read_changes()
        return self._derive_stale(most_settles)

    def _derive_stale(self, most_settles: int | None) -> list[str]:
        settles = [key for key in self._stale if self.tasks[key].phase is Phase.SETTLE]
        later = set(islice(settles, most_settles, None)) if most_settles else set()
        touched = [key for key, is_new in self._stale.items() if is_new or key not in later]
        self.due |= {key: self._derive(key) for key in touched if key not in later}
        self._stale = {key: False for key in self._stale if key in later}
        return touched

    def is_stale(self, key: str) -> bool:
        """Whether a task's due time has been left for a later call."""
        return key in self._stale

    def seen(self, task: Task) -> Seen:
        """What a step of this task would deal with now. A change makes one due, like the clock."""
        followed = sum(self.cursors[key].version for key in task.follows)
        if task.phase.routine:
            return Seen(task.fingerprint, self.revision(task.inputs).backfills + followed)
        # A new reader would otherwise wait a month or a year for the next forecast.
        is_read = (
            task.phase is Phase.FORECAST and task.product.on_readings and task.series.links.uses
        )
        return Seen(int(bool(is_read)), batches=self.revision(task.triggers).batches + followed)

    def revision(self, streams: list[Stream]) -> Revision:
        """The revision of some streams together."""
        revisions = [self.revisions.get(stream, Revision()) for stream in streams]
        batches, backfills, withdrawn_at = zip(Revision(), *revisions, strict=True)
        return Revision(sum(batches), sum(backfills), max(withdrawn_at))

    def _read_changes(self) -> None:
        changes = steps, batches = self.ledger.changes()
        moved = self.ledger.cursors.changed(self.cursors) if steps != self._changes[0] else {}
        grown = []
        if batches != self._changes[1]:
            before, self.revisions = self.revisions, self.ledger.facts.revisions()
            grown = [stream for stream, now in self.revisions.items() if now != before.get(stream)]
        self._note(moved, grown)
        self._changes = changes

    def _note(self, moved: dict[str, Cursor], grown: list[Stream]) -> None:
        causes: list[Stream | str] = [*moved, *grown]
        for cause in causes:
            self._stale |= dict.fromkeys(self._touched_by.get(cause, ()), True)
        self.cursors |= moved
        self.due |= dict.fromkeys(moved)

    def _derive(self, key: str) -> int | None:
        task, cursor = self.tasks[key], self.cursors[key]
        series, after = task.series, cursor.done
        if task.phase is Phase.SETTLE:
            waiting = self.ledger.unsettled(series.name)
            times_of = settlement_times(self.ledger.facts, series, waiting, after)
            soonest = min(times_of.values(), default=None)
            failed = "step_failed" in cursor.alerts.get(series.name, {})
            return None if soonest is None else max(soonest, after + failed * _RETRY_SETTLING)
        if task.phase.routine and not cursor.version:
            return after + 1
        if task.follows:
            followed = max(self.cursors[key].done for key in task.follows)
            if followed > after or not task.phase.routine:
                return followed if followed > after else None
        if task.phase.routine and self.seen(task) != cursor.seen:
            return max(after, self._start)
        times = [self.ledger.facts.next_arrival(task.triggers, after)] if task.triggers else []
        if task.phase is Phase.FORECAST:
            times.append(task.product.next_gate(series, after))
        elif task.fleet:
            gates = (
                task.product.next_gate(one, after + BEFORE_THE_GATE)
                for one in _one_for_each_gate(task)
            )
            times.append(min(filter(None, gates)) - BEFORE_THE_GATE)
        elif task.phase.routine and not (task.triggers or task.follows):
            times.append(_next_routine(task, after))
        return min((time for time in times if time is not None), default=None)


@lru_cache(maxsize=4)
def _one_for_each_gate(task: Task) -> list[Series]:
    return list({(one.timezone, one.gate): one for one in task.fleet}.values())


@lru_cache(maxsize=1 << 14)
def _next_routine(task: Task, after: int) -> int:
    series, grid = task.series, Grid.of(task.series)
    days = series.retention.every // DAY if task.phase is Phase.REVALUE else 1
    clock = series.gate - _HEAVY_WORK_BEFORE_GATE
    return int(grid.at((grid.wall(after) - clock) // DAY + days, clock))
