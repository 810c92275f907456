"""Bid advice from a price forecast, and how that advice did."""

from typing import TypeVar

import numpy as np

from winnow.forecaster.distribution import Distribution
from winnow.forecaster.message import rounded
from winnow.forecaster.outcome import SentFigures
from winnow.forecaster.state.shared import Latest
from winnow.schemas.advice import Bid
from winnow.schemas.outputs import BidPoint, Bids, CurvePoint, Forecast, ForecastWarning, message_id
from winnow.timeline.arrays import Floats, or_zero
from winnow.timeline.history import History
from winnow.trading.bidding import OUTCOME_LEVELS, Bidder

_CURVE = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
P = TypeVar("P", bound=CurvePoint)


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
    each = np.ones(len(bids)) if sent.quantity is None else or_zero(sent.quantity[known])
    return scores | {
        "profit": float(bidder.profit(bids, clearing) @ each),
        "regret": float(bidder.regret(bids, clearing) @ each),
        "best_regret": float(bidder.regret(best, clearing) @ each),
    }


def with_quantities(bids: Bids, mwh: Floats, source: str, forecast: Latest | None) -> Bids:
    """Bids for 1 MWh, as for what the series `source` gives each. It gives none where it is NaN."""

    def scaled(point: P, times: float) -> P:
        profit = None if point.expected_profit is None else round(point.expected_profit * times, 6)
        return point.model_copy(update={"expected_profit": profit})

    points = list(bids.points)
    for row in np.flatnonzero(np.isfinite(mwh)):
        point, times = points[row], rounded(mwh[row])
        curve, best = [scaled(one, times) for one in point.curve], point.best
        own = {"quantity": times, "curve": curve, "best": best and scaled(best, times)}
        points[row] = scaled(point, times).model_copy(update=own)
    doubts = []
    if lacking := int(np.isnan(mwh).sum()):
        doubts = [f"{source} has no forecast to give {lacking} of the bids their quantity."]
    elif forecast and (forecast.fallback or forecast.warnings):
        doubts = [
            f"The quantities are from {source}'s forecast, which has a fallback or a warning."
        ]
    warnings = bids.warnings + [ForecastWarning(code="missing_input", message=m) for m in doubts]
    return bids.model_copy(update={"points": points, "warnings": warnings})


def bids_for(rules: Bid, distribution: Distribution, forecast: Forecast) -> Bids:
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
        extras = {"quantity": rules.fixed_quantity, "correction": distribution.correction}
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
