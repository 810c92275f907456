"""The step that asks the pretrained model, for all the series whose gate is near."""

from winnow.forecaster.outcome import Job, Outcome
from winnow.forecaster.outside.answer import unanswered
from winnow.forecaster.outside.pretrained import ask_pretrained, coming_gates
from winnow.forecaster.outside.quota import within_quota
from winnow.forecaster.state.outside import FLEET, Age, Gain
from winnow.schedule.tasks import Step
from winnow.schemas.durations import MINUTE
from winnow.store.store import Store

_TOO_LATE = 2 * MINUTE
"""A step that begins this near a gate would only take the processor from its forecasts."""


def pretrained(store: Store, step: Step) -> Outcome | Job:
    """A worker's first step also fetches the model, so that it is there when it is wanted."""
    task, due = step.task, step.due
    assert task.pool.pretrained
    ages, gains = store.state.every(Age), store.state.every(Gain)
    chosen = within_quota(task.fleet, ages, gains, task.pool.pretrained_quota, due)
    gates = coming_gates(chosen, due, due if step.now is None else step.now + _TOO_LATE)
    if not (gates or (chosen and step.now is not None and not step.cursor.version)):
        return Outcome()
    state = store.state.load([FLEET, *(series.name for series, _ in gates)], task.product.name)
    return ask_pretrained(store.facts, state, unanswered(state, gates), task.pool.pretrained, due)
