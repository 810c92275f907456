"""Make a forecast that has gone out again, from what is known now."""

from winnow.forecaster.message import Request
from winnow.forecaster.outcome import Outcome
from winnow.models.samples import Targets
from winnow.schedule.tasks import Step
from winnow.schemas.outputs import Forecast
from winnow.steps.forecast import answer
from winnow.store.store import Store

_MOST_REVISED = 3


def revision(store: Store, step: Step, last: Forecast, now: int) -> Outcome | None:
    """The next revision, for the intervals that are left. None where there are none."""
    sent = store.sent_figures([last.id]).get(last.id)
    if sent is None or sent.end[-1] <= now:
        return None
    due, left = max(now, int(last.issued_at.timestamp()) + 1), sent.end > now
    targets = Targets(0 * sent.start + due, sent.start, sent.end, sent.lead).take(left)
    request = Request(step.task.series, due, None, step.behind, last, targets)
    return answer(store, {step.task: request}, can_wait=step.now is None)[0]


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
            outcome.state |= revised.state
            outcome.opened |= revised.opened
            outcome.conditions |= revised.conditions
    return outcome
