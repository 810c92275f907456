"""Settle forecasts, and the bids and offers that went with them."""

from collections.abc import Mapping

import numpy as np

from winnow.forecaster.history import read_metered, read_truth
from winnow.forecaster.outcome import OFFER, OpenForecast, Outcome, SentFigures
from winnow.forecaster.portfolio.learning import from_results
from winnow.forecaster.scores import score
from winnow.forecaster.settle import records_after, truth_of
from winnow.forecaster.state import State
from winnow.forecaster.streams import own_stream
from winnow.kinds.registry import kind_of
from winnow.schemas.durations import DAY
from winnow.schemas.series import Series
from winnow.timeline.arrays import Ints, is_among
from winnow.timeline.grid import Grid
from winnow.timeline.source import FactSource
from winnow.trading.bids import bid_scores
from winnow.trading.gaps import prices_of
from winnow.trading.offers import offer_score

Waiting = Mapping[OpenForecast, SentFigures]
_USUAL_WAIT, _NAMES_SHOWN = 2 * DAY, 5


def settle(facts: FactSource, state: State, series: Series, ripe: Waiting, at: int) -> Outcome:
    """Score each by what is known `at` that time, and learn from its errors.

    A portfolio's forecast and an offer rest on several feeds, and stay open while one may yet come.
    """
    outdated = {one for one, sent in ripe.items() if _is_outdated(series, one, sent)}
    ripe = {one: sent for one, sent in ripe.items() if one not in outdated}
    forecasts = {one: sent for one, sent in ripe.items() if one.product != OFFER}
    outcome = Outcome()
    if forecasts:
        outcome = (_totals if series.members else _forecasts)(facts, state, series, forecasts, at)
    for one, sent in ripe.items():
        if one.product == OFFER:
            _settle_offer(outcome, facts, series, one, sent, at)
    outcome.closed += sorted(one.id for one in outdated)
    return outcome


def _is_outdated(series: Series, one: OpenForecast, sent: SentFigures) -> bool:
    """Whether the settings by which an offer or a total would be scored have changed since."""
    if not (one.product == OFFER or series.members or sent.members):
        return False
    has_its_intervals = np.array_equal(Grid.of(series).shift(sent.start, 1), sent.end)
    has_its_members = list(series.shares.items()) == list((sent.members or {}).items())
    has_no_prices = one.product == OFFER and series.offer is None
    return has_no_prices or not (has_its_intervals and has_its_members)


def _forecasts(facts: FactSource, state: State, series: Series, ripe: Waiting, at: int) -> Outcome:
    truth = truth_of(facts, series, ripe, at)
    outcome = Outcome(state=records_after(state, truth, ripe), closed=[one.id for one in ripe])
    for forecast, sent in ripe.items():
        if scored := score(truth, forecast, sent):
            outcome.messages.append(scored.model_copy(update=bid_scores(truth, sent)))
    return outcome


def _totals(facts: FactSource, state: State, series: Series, ripe: Waiting, at: int) -> Outcome:
    first, last = min(one.first_start for one in ripe), max(one.last_start for one in ripe)
    truth = read_truth(facts, series, first, max(last + Grid.of(series).step, at), at)
    known = truth.delivered.time
    whole = known[np.isfinite(truth.members).all(axis=0)]
    done = {one: s for one, s in ripe.items() if _is_in(series, one, s.start, whole, known, at)}
    scores = [scored for one, sent in done.items() if (scored := score(truth, one, sent))]
    outcome = Outcome([*scores], from_results(state, truth, done), closed=[one.id for one in done])
    if scores:
        outcome.conditions[series.name, "unscored"] = None
    elif not len(known) and at > first + DAY + max(_USUAL_WAIT, 3 * Grid.of(series).step):
        news = {one.name: facts.last_arrival([own_stream(one)], at) or 0 for one in series.metered}
        silent = ", ".join([n for n, time in news.items() if time < first][:_NAMES_SHOWN])
        said = f"Its forecasts cannot be scored without the readings of {silent or 'every member'}."
        outcome.conditions[series.name, "unscored"] = said
    return outcome


def _settle_offer(
    outcome: Outcome,
    facts: FactSource,
    series: Series,
    one: OpenForecast,
    sent: SentFigures,
    at: int,
) -> None:
    starts = Grid.of(series).between(one.first_start, max(at, one.last_start + 1))
    truth = read_metered(facts, series, one.first_start, max(at, int(sent.end[-1])), at)
    prices = prices_of(facts, series, starts, at)
    known = starts[np.isfinite(truth.delivered.at(starts, at) + prices.sum(axis=0))]
    if _is_in(series, one, sent.start, known, known, at):
        outcome.closed.append(one.id)
        own = prices[:, is_among(starts, sent.start)]
        outcome.messages += filter(None, [offer_score(truth, one, sent, own)])


def _is_in(
    series: Series, one: OpenForecast, starts: Ints, whole: Ints, known: Ints, at: int
) -> bool:
    """Whether all its intervals are `whole`, the feeds have moved past it, or they have died."""
    step = Grid.of(series).step
    waited, patience = (
        at - one.last_start - step,
        kind_of(series).schedule.patience(series, one.product),
    )
    has_moved_past = waited >= max(DAY, step) and known.max(initial=0) > one.last_start
    return bool(is_among(starts, whole).all() or has_moved_past or waited >= patience)
