"""The steps that are ready, as one worker takes them."""

from collections.abc import Callable

from winnow.schedule.tasks import Step, Task


class StepQueue:
    """Steps keep the agenda's order, and a series has one light step running at a time."""

    def __init__(self) -> None:
        self._ready: dict[str, Step] = {}
        self._done: dict[str, int] = {}
        self._running: dict[str, Step] = {}

    @property
    def is_idle(self) -> bool:
        """Whether every light step that it was given has been run."""
        return not (self._ready or self._running)

    def refill(self, ready: list[Step], is_ours: Callable[[Task], bool]) -> list[Step]:
        """Queue this worker's light steps among these. Gives the heavy ones, which are anyone's.

        Steps that have been run here since the agenda looked are left out.
        """
        steps = [step for step in ready if self._done.get(step.task.key) != step.cursor.version]
        self._ready = {s.task.key: s for s in steps if not s.task.phase.heavy and is_ours(s.task)}
        return [step for step in steps if step.task.phase.heavy]

    def take(self, is_wanted: Callable[[Task], bool], most: Callable[[Task], int]) -> list[Step]:
        """The first wanted step whose series is free, with those like it that come next.

        `most` says how many of a task's kind go together. Each is to be `finish`ed or `put_back`.
        """
        batch: list[Step] = []
        for step in self._ready.values():
            task = step.task
            if is_wanted(task) and task.series.name not in self._running:
                if batch and (task.phase is not batch[0].task.phase or most(task) <= len(batch)):
                    break
                self._running[task.series.name] = step
                batch.append(step)
                if len(batch) >= most(task):
                    break
        return batch

    def finish(self, step: Step) -> None:
        """Note that a step has been run, so that it is not run again before the next refill."""
        key = step.task.key
        self._done[key] = step.cursor.version
        if key in self._ready and self._ready[key].cursor.version == step.cursor.version:
            del self._ready[key]
        self.put_back(step)

    def put_back(self, step: Step) -> None:
        """Free a step's series."""
        if self._running.get(step.task.series.name) is step:
            del self._running[step.task.series.name]
