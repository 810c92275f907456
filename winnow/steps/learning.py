"""The steps that learn: settle, correct, inspect, revalue and train."""

from functools import partial

from winnow.forecaster import inspection
from winnow.forecaster import train as training
from winnow.forecaster.outcome import Job, Outcome
from winnow.forecaster.state import Key
from winnow.forecaster.state.shared import owners_to_train
from winnow.forecaster.totals import RECENT, Totals, counted_scores
from winnow.schedule.settlement import ripe_forecasts
from winnow.schedule.tasks import Step
from winnow.schemas.outputs import Forecast, Score
from winnow.steps.refitting import begin_refits
from winnow.store.store import Store
from winnow.trading import corrections, settlement
from winnow.valuation import revalue as valuing


def settle(store: Store, step: Step) -> Outcome:
    """Score each forecast whose truth is now in, and learn from its errors."""
    series, main = step.task.series, step.task.product.name
    ripe = ripe_forecasts(
        store.facts, series, store.unsettled(series.name), step.cursor.done, step.due
    )
    if not ripe:
        return Outcome()
    figures, state = store.sent_figures([one.id for one in ripe]), store.state.load([series.name])
    sent = {forecast: figures[forecast.id] for forecast in ripe if forecast.id in figures}
    outcome = settlement.settle(store.facts, state, series, sent, step.due)
    scores = [one for one in reversed(outcome.messages) if isinstance(one, Score)]
    if new := [one for one in scores if one.product == main and not one.revision]:
        earlier = store.messages.newest(Score, series.name, main, 2 * RECENT)
        counted = counted_scores(series, [*new, *earlier], RECENT)
        outcome.state[Key(Totals, series.name)] = Totals.of(counted)
    return outcome


def correct(store: Store, step: Step) -> Outcome:
    """Feed a market's newest result into its next forecast."""
    series, product = step.task.series, step.task.product.name
    state = store.state.load([series.name], product)
    forecasts_until = partial(
        store.messages.newest, Forecast, series.name, product, corrections.FORECASTS_SEARCHED
    )
    return corrections.correct(store.facts, state, series, step.due, forecasts_until)


def inspect(store: Store, step: Step) -> Outcome:
    """Look at what came since the last inspection; at first, and after backfill, at everything."""
    series, since = step.task.series, None if step.afresh else step.cursor.done
    if step.now is not None:
        begin_refits(store, step.task)
    drifting = "error_drift" in step.cursor.alerts.get(series.name, {})
    state = store.state.load([series.name], step.task.product.name)
    return inspection.inspect(store.facts, state, series, step.due, since, drifting)


def revalue(store: Store, step: Step) -> Outcome | Job:
    """Value a series' training days, and prune those that hurt."""
    series = step.task.series
    state = store.state.load([series.name, *owners_to_train([series])], step.task.product.name)
    return valuing.revalue(store.facts, state, series, step.due, step.seed, step.afresh)


def train(store: Store, step: Step) -> Outcome | Job:
    """Refit those of a pool's models that are due."""
    pool, product = step.task.pool, step.task.product
    state = store.state.load([pool.key, *pool.numbers], product.name)
    if linked := owners_to_train(pool.members):
        state |= store.state.load(linked)
    return training.train(
        store.facts, state, pool, product, step.due, step.seed, step.seen.backfills
    )
