"""The forecast step, and that of the advice which follows it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import get_args

from winnow.forecaster.message import Request
from winnow.forecaster.outcome import Outcome
from winnow.forecaster.predict import spans_needed
from winnow.forecaster.state.shared import owners_to_advise, owners_to_forecast
from winnow.schedule.tasks import Step, Task
from winnow.schemas.outputs import Forecast, WarningCode
from winnow.steps.refitting import without_unready
from winnow.store.store import Store
from winnow.timeline.facts import Stream
from winnow.trading.issuing import advice, forecasts, issued

# The inspect step has the alert for silence, since it need not wait for a gate.
_ALERTS = [code for code in get_args(WarningCode) if code != "feed_silent"]


def forecast(store: Store, steps: Sequence[Step]) -> list[Outcome]:
    """Forecast each step's product from what was known when it fell due, and advise on bids."""
    requests = {s.task: Request(s.task.series, s.due, s.now, s.behind) for s in steps}
    return answer(store, requests, can_wait=steps[0].now is None)


def answer(store: Store, requests: dict[Task, Request], can_wait: bool) -> list[Outcome]:
    """An outcome for each request. All are read for together, and a pool's are one prediction."""
    by_product, outcomes = defaultdict(list), {}
    spans: dict[Stream, tuple[int, int]] = {}
    for task, request in requests.items():
        by_product[task.product].append(task)
        spans |= spans_needed(task.product, request)
    facts = store.facts.snapshot(spans)
    for product, tasks in by_product.items():
        pools = defaultdict(list)
        for task in tasks:
            pools[task.pool].append(task)
        owners = [*(task.series.name for task in tasks), *(pool.key for pool in pools)]
        state = store.state.load(owners, product.name)
        if linked := owners_to_forecast(task.series for task in tasks):
            state |= store.state.load(linked)
        for pool, own in pools.items():
            ready = state if can_wait else without_unready(state, own[0])
            for made in forecasts(facts, ready, pool, product, [requests[t] for t in own]):
                outcome = _with_alerts(issued(state, pool, made), made.message)
                outcomes[made.message.series, product] = outcome
    return [outcomes.get((task.series.name, task.product)) or Outcome() for task in requests]


def advise(store: Store, steps: Sequence[Step]) -> list[Outcome]:
    """The offers and bids that had to wait for other series' forecasts."""
    every = [step.task.series for step in steps]
    state = store.state.load({series.name for series in every} | owners_to_advise(every))
    return list(advice(store.facts, state, every, store.sent_figures))


def _with_alerts(outcome: Outcome, message: Forecast) -> Outcome:
    """With an alert's condition for each thing that its forecast may warn of."""
    said = {warning.code: warning.message for warning in message.warnings}
    outcome.conditions = {(message.series, code): said.get(code) for code in _ALERTS}
    fell_back = f"The {message.product} forecast fell back: {message.fallback}."
    outcome.conditions[message.series, "fallback"] = message.fallback and fell_back
    return outcome
