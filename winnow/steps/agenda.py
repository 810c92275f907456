"""What is due. It follows from the settings, the facts and the last step done, and nothing else."""

from collections import defaultdict
from collections.abc import Hashable, Mapping

from winnow.schemas.durations import DAY, HOUR
from winnow.schemas.settings import Settings
from winnow.steps.settle import settlement_times
from winnow.steps.tasks import Phase, Step, Task, tasks_of
from winnow.store.cursors import Cursor
from winnow.store.facts import Revision
from winnow.store.store import Store
from winnow.timeline.facts import Stream
from winnow.timeline.grid import Grid

_HEAVY_WORK_BEFORE_GATE = 2 * HOUR
_RETRY_SETTLING = 6 * HOUR


class Agenda:
    """The next step of each task. A due time is worked out again only when its inputs change."""

    def __init__(self, store: Store, settings: Settings, start: int) -> None:
        self.store = store
        self.tasks = {task.key: task for task in tasks_of(settings)}
        self._forecasts = defaultdict(list)
        for task in self.tasks.values():
            if task.phase is Phase.FORECAST:
                self._forecasts[task.series.name].append(task.key)
        self._known: dict[str, tuple[Hashable, int | None]] = {}
        store.cursors.begin(self.tasks, start)

    def earliest(self, end: int) -> list[Step]:
        """On a simulated clock: the steps of the first unfinished time and phase before `end`."""
        cursors, revisions = self.store.cursors.read(), self.store.facts.revisions()
        steps = [
            Step(task, due, cursors[key])
            for key, task in self.tasks.items()
            if (due := self.next_due(task, cursors, revisions)) is not None and due < end
        ]
        first = min(((step.due, step.task.phase) for step in steps), default=None)
        return [step for step in steps if (step.due, step.task.phase) == first]

    def next_due(
        self, task: Task, cursors: Mapping[str, Cursor], revisions: Mapping[Stream, Revision]
    ) -> int | None:
        """When the task's next step falls due, if anything yet says so."""
        settles = self._forecasts[task.series.name] if task.phase is Phase.SETTLE else []
        inputs = (
            *(cursors[key].version for key in (task.key, *settles)),
            *(revisions.get(stream) for stream in task.inputs),
        )
        known = self._known.get(task.key)
        if known is None or known[0] != inputs:
            known = self._known[task.key] = inputs, self._derive(task, cursors[task.key])
        return known[1]

    def _derive(self, task: Task, cursor: Cursor) -> int | None:
        series, after = task.series, cursor.done
        if task.phase is Phase.SETTLE:
            soonest = min(settlement_times(self.store, series).values(), default=None)
            failed = "step_failed" in cursor.alerts.get(series.name, {})
            return None if soonest is None else max(soonest, after + failed * _RETRY_SETTLING)
        if task.phase.routine and not cursor.version:
            return after + 1
        times = [self.store.facts.next_arrival(task.triggers, after)] if task.triggers else []
        if task.phase is Phase.FORECAST:
            times.append(task.product.next_gate(series, after))
        elif task.phase.routine and not task.triggers:
            grid = Grid.of(series)
            days = series.retention.every // DAY if task.phase is Phase.REVALUE else 1
            clock = series.gate - _HEAVY_WORK_BEFORE_GATE
            times.append(int(grid.at((grid.wall(after) - clock) // DAY + days, clock)))
        return min((time for time in times if time is not None), default=None)
