"""Bid advice from a price forecast, and how that advice did."""

import numpy as np

from winnow.forecaster.distribution import Distribution
from winnow.forecaster.message import Prediction, rounded
from winnow.forecaster.outcome import OpenForecast, Outcome, SentFigures
from winnow.schemas.outputs import BidPoint, Bids, CurvePoint, Forecast, message_id
from winnow.schemas.series import Bid
from winnow.timeline.history import History
from winnow.trading.bidding import OUTCOME_LEVELS, Bidder

_CURVE = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


def with_bids(prediction: Prediction) -> Outcome:
    """A forecast as it goes out: with its bids, if any, and open until its truth is in."""
    message, figures = prediction.message, prediction.figures
    outcome, rules = Outcome([message]), prediction.distribution.samples.series.bid
    if not message.points:
        return outcome
    if rules is not None:
        bids = advise(rules, prediction.distribution, message)
        outcome.messages.append(bids)
        advised = {
            "bid": np.array([point.price for point in bids.points]),
            "best": np.array([(point.best or point).price for point in bids.points]),
        }
        figures = figures.model_copy(update=advised)
    times = int(message.issued_at.timestamp()), int(figures.start[0]), int(figures.start[-1])
    outcome.opened[OpenForecast(message.id, message.series, message.product, *times)] = figures
    return outcome


def bid_scores(truth: History, sent: SentFigures) -> dict[str, float]:
    """The fields of a score that are about bids, over the intervals that have cleared."""
    series, clearing = truth.series, truth.delivered.at(sent.start, truth.as_of)
    if series.bid is None or sent.bid is None or sent.best is None:
        return {}
    bidder, known = Bidder(series.bid, series.limits or (-np.inf, np.inf)), np.isfinite(clearing)
    bids, best, clearing = sent.bid[known], sent.best[known], clearing[known]
    scores = {"filled": float(bidder.fills(bids, clearing).mean())}
    if series.bid.worth is None:
        return scores
    return scores | {
        "profit": float(bidder.profit(bids, clearing).sum()),
        "regret": bidder.regret(bids, clearing),
        "best_regret": bidder.regret(best, clearing),
    }


def advise(rules: Bid, distribution: Distribution, forecast: Forecast) -> Bids:
    """The price that fills as often as asked, the whole curve and, given `worth`, the best bid."""
    bidder, asked = Bidder(rules, distribution.limits), np.array([rules.fill_probability, *_CURVE])
    outcomes, wanted = (
        distribution.at(OUTCOME_LEVELS),
        distribution.at(asked if bidder.sign > 0 else 1 - asked),
    )
    prices = np.c_[bidder.advisable(wanted[:, 0]), bidder.submittable(wanted[:, 1:])]
    if rules.worth is not None:
        prices = np.c_[prices, bidder.best(outcomes)]
    chances = bidder.fills(prices[:, :, None], outcomes[:, None]).mean(axis=2)
    # The outcomes are only 200, so a bid that nothing has held back is given its exact chance.
    exact = asked * bidder.fills(prices[:, : len(asked)], wanted)
    chances[:, : len(asked)] = np.maximum(chances[:, : len(asked)], exact)
    profits = np.full(prices.shape, None).tolist()
    if rules.worth is not None:
        profits = rounded(bidder.profit(prices[:, :, None], outcomes[:, None]).mean(axis=2))
    points = []
    for point, *columns in zip(
        forecast.points, rounded(prices), rounded(chances), profits, strict=True
    ):
        advised, *curve = (
            CurvePoint(price=price, fill_probability=chance, expected_profit=profit)
            for price, chance, profit in zip(*columns, strict=True)
        )
        best = None if rules.worth is None else curve.pop()
        distinct = list({on_curve.price: on_curve for on_curve in curve}.values())
        extras = {"quantity": rules.quantity, "correction": distribution.correction}
        points.append(
            BidPoint(**vars(advised), **extras, start=point.start, curve=distinct, best=best)
        )
    return Bids(
        id=message_id("bids", forecast.id),
        series=forecast.series,
        issued_at=forecast.issued_at,
        forecast_id=forecast.id,
        side=rules.side,
        fallback=forecast.fallback,
        warnings=forecast.warnings,
        points=points,
    )
