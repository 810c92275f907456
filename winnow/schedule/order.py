"""The order of steps, for both clocks.

Steps go by their due time, then by their phase, and then members and inputs before what reads them.
A simulated clock waits for each, so that is all. The wall clock does not wait, so there a step that
a user is waiting for passes the others.
"""

from collections.abc import Iterable

from winnow.schedule.tasks import Phase, Step, Task

_BY_URGENCY = (
    Phase.FORECAST,
    Phase.PRETRAINED,
    Phase.TRAIN,
    Phase.SETTLE,
    Phase.INSPECT,
    Phase.REVALUE,
)


def turn(due: int, task: Task) -> tuple[int, Phase, int]:
    """Of two steps, the one for which this is less comes first."""
    return due, task.phase, task.depth


def earliest(due_tasks: Iterable[tuple[int, Task]]) -> list[tuple[int, Task]]:
    """Those whose turn it is. None of them needs another's result."""
    every = list(due_tasks)
    first = min((turn(*one) for one in every), default=None)
    return [one for one in every if turn(*one) == first]


def in_order(overdue: Iterable[Step]) -> list[Step]:
    """Steps that are all overdue on the wall clock: by urgency, and then in turn."""

    def place(step: Step) -> tuple[int, int, Phase, bool]:
        """One that reads others is here only once they are done, and must not queue again."""
        links = step.task.series.links
        return _urgency(step.task), step.due, step.task.phase, not (links.uses or links.named)

    return sorted(overdue, key=place)


def _urgency(task: Task) -> int:
    """Gates and their advice first, then what news brought, what a forecast needs, and the rest."""
    phase, product = task.phase, task.product
    if phase is Phase.ADVISE:
        return -1
    if phase is Phase.CORRECT or (phase is Phase.FORECAST and not product.on_drivers):
        return 0
    if phase is Phase.SETTLE and product.on_readings:  # The same figure brings the next forecast.
        return 1
    return _BY_URGENCY.index(phase) + 2
