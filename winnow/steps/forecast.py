"""The forecast step."""

from typing import get_args

from winnow.forecaster.message import Request
from winnow.forecaster.outcome import Outcome
from winnow.forecaster.predict import predict
from winnow.schedule.tasks import Step, Task
from winnow.schemas.outputs import WarningCode
from winnow.steps.refitting import without_unready
from winnow.store.store import Store
from winnow.trading.bids import with_bids

# The inspect step has the alert for silence, since it need not wait for a gate.
_ALERTS = [code for code in get_args(WarningCode) if code != "feed_silent"]


def forecast(store: Store, step: Step) -> Outcome:
    """Forecast one product from what was known when it fell due, and advise on bids."""
    request = Request(step.task.series, step.due, step.now, step.behind)
    return answer(store, step.task, request, can_wait=step.now is None)


def answer(store: Store, task: Task, request: Request, can_wait: bool) -> Outcome:
    """The forecast and its bids, and an alert's condition for each thing that it may warn of."""
    name = task.series.name
    state = store.state.load([name, task.pool.key], task.product.name)
    state = state if can_wait else without_unready(state, task)
    for prediction in predict(store.facts, state, task.pool, task.product, [request]):
        outcome, message = with_bids(prediction), prediction.message
        said = {warning.code: warning.message for warning in message.warnings}
        outcome.conditions = {(name, code): said.get(code) for code in _ALERTS}
        fell_back = f"The {message.product} forecast fell back: {message.fallback}."
        outcome.conditions[name, "fallback"] = message.fallback and fell_back
        return outcome
    return Outcome()
