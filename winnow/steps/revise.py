"""Make a forecast that has gone out again, from what is known now."""

from dataclasses import replace

from winnow.models.samples import Targets
from winnow.schemas.outputs import Forecast
from winnow.steps.forecast import forecast_of, history_for
from winnow.steps.tasks import Step
from winnow.store.store import Outcome, Store

_MOST_REVISED = 3


def revision(store: Store, step: Step, last: Forecast, now: int) -> Outcome | None:
    """The next revision, for the intervals that are left. None where there are none."""
    basis = store.bases([last.id]).get(last.id)
    if basis is None or basis.arrays["end"][-1] <= now:
        return None
    due, left = max(now, int(last.issued_at.timestamp()) + 1), basis.arrays["end"] > now
    start, end, lead = (basis.arrays[column][left] for column in ("start", "end", "lead"))
    step, targets = replace(step, due=due, now=None), Targets(0 * start + due, start, end, lead)
    return forecast_of(store, step, history_for(store, step), targets, last)


def revise_hasty(store: Store, step: Step) -> Outcome:
    """Revise the newest forecasts that went out before ingest had caught up."""
    assert step.now is not None
    name, product, hasty = step.task.series.name, step.task.product, dict[object, Forecast]()
    # An intraday forecast supersedes those before it. Those of two missed gates are for two days.
    for sent in store.messages.newest(
        Forecast, name, product.name, 1 if product.on_drivers else _MOST_REVISED
    ):
        if not any(warning.code == "ingest_behind" for warning in sent.warnings):
            break
        if sent.points:
            hasty.setdefault(sent.points[-1].end, sent)
    outcome = Outcome(conditions={(name, "ingest_behind"): None})
    for last in reversed(hasty.values()):
        if revised := revision(store, step, last, step.now):
            outcome.messages += revised.messages
            outcome.opened |= revised.opened
            outcome.conditions |= revised.conditions
    return outcome
