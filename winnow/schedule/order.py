"""The order of steps, for both clocks.

Steps go by their due time, and then by their phase. A simulated clock waits for each, so that is
all. The wall clock does not wait, so there a step that a user is waiting for passes the others.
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


def turn(due: int, task: Task) -> tuple[int, Phase]:
    """Of two steps, the one for which this is less comes first."""
    return due, task.phase


def earliest(due_tasks: Iterable[tuple[int, Task]]) -> list[tuple[int, Task]]:
    """Those whose turn it is. None of them needs another's result."""
    every = list(due_tasks)
    first = min((turn(*one) for one in every), default=None)
    return [one for one in every if turn(*one) == first]


def in_order(overdue: Iterable[Step]) -> list[Step]:
    """Steps that are all overdue on the wall clock: by urgency, and then in turn."""
    return sorted(overdue, key=lambda step: (_urgency(step.task), turn(step.due, step.task)))


def _urgency(task: Task) -> int:
    """Gates first, then what news brought, then whatever a forecast needs, and then the rest."""
    phase, product = task.phase, task.product
    if phase is Phase.CORRECT or (phase is Phase.FORECAST and not product.on_drivers):
        return 0
    if phase is Phase.SETTLE and product.on_readings:  # The same figure brings the next forecast.
        return 1
    return _BY_URGENCY.index(phase) + 2
