"""Settle forecasts, and the bids that went with them."""

from collections.abc import Mapping

from winnow.forecaster.outcome import OpenForecast, Outcome, SentFigures
from winnow.forecaster.scores import score
from winnow.forecaster.settle import records_after, truth_of
from winnow.forecaster.state import State
from winnow.schemas.series import Series
from winnow.timeline.source import FactSource
from winnow.trading.bids import bid_scores


def settle(
    facts: FactSource,
    state: State,
    series: Series,
    ripe: Mapping[OpenForecast, SentFigures],
    at: int,
) -> Outcome:
    """Score each forecast by what is known `at` that time, and learn from its errors."""
    if not ripe:
        return Outcome()
    truth = truth_of(facts, series, ripe, at)
    outcome = Outcome(state=records_after(state, truth, ripe), closed=[one.id for one in ripe])
    for forecast, sent in ripe.items():
        if scored := score(truth, forecast, sent):
            outcome.messages.append(scored.model_copy(update=bid_scores(truth, sent)))
    return outcome
