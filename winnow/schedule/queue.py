"""The steps that are ready, as one worker takes them."""

from collections import defaultdict
from collections.abc import Callable

from winnow.schedule.tasks import Phase, Step, Task

LaneOf = Callable[[Task], int | None]
"""Which of a worker's lanes runs a task's light steps. None where another worker does."""


class StepQueue:
    """Steps keep the agenda's order, and a series has one light step running at a time."""

    def __init__(self) -> None:
        self._lanes: dict[int, dict[str, Step]] = {}
        self._done: dict[str, int] = {}
        self._running: dict[str, Step] = {}

    @property
    def is_idle(self) -> bool:
        """Whether every light step that it was given has been run."""
        return not (any(self._lanes.values()) or self._running)

    @property
    def has_forecasts(self) -> bool:
        """Whether a forecast waits, or is being made."""
        steps = (step for lane in self._lanes.values() for step in lane.values())
        return any(step.task.phase >= Phase.FORECAST for step in steps)

    def refill(self, ready: list[Step], lane_of: LaneOf) -> list[Step]:
        """Queue this worker's light steps among these. Gives the heavy ones, which are anyone's.

        Steps that have been run here since the agenda looked are left out.
        """
        self._lanes, heavy = defaultdict(dict), []
        for step in ready:
            if self._done.get(step.task.key) == step.cursor.version:
                continue
            if step.task.phase.heavy:
                heavy.append(step)
            elif (lane := lane_of(step.task)) is not None:
                self._lanes[lane][step.task.key] = step
        return heavy

    def take(self, lane: int, most: Callable[[Task], int]) -> list[Step]:
        """A lane's first step whose series is free, with those of its phase that come next.

        `most` is the largest batch that a task may be in. Each step is to be given to `finish`.
        """
        batch: list[Step] = []
        for step in self._lanes.get(lane, {}).values():
            task = step.task
            if task.series.name not in self._running:
                if batch and (task.phase is not batch[0].task.phase or most(task) <= len(batch)):
                    break
                self._running[task.series.name] = step
                batch.append(step)
                if len(batch) >= most(task):
                    break
        return batch

    def finish(self, step: Step, was_run: bool) -> None:
        """Free a step's series. One that `was_run` is not given out again."""
        key = step.task.key
        if self._running.get(step.task.series.name) is step:
            del self._running[step.task.series.name]
        if was_run:
            self._done[key] = step.cursor.version
            for steps in self._lanes.values():
                if key in steps and steps[key].cursor.version == step.cursor.version:
                    del steps[key]
