"""Bid advice from a price forecast."""

import numpy as np

from winnow.schemas.outputs import BidPoint, Bids, CurvePoint, Forecast, message_id
from winnow.schemas.series import Bid
from winnow.steps.outlook import Outlook, rounded
from winnow.trading.bidding import OUTCOME_LEVELS, Bidder

_CURVE = (0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


def advise(rules: Bid, outlook: Outlook, forecast: Forecast) -> Bids:
    """The price that fills as often as asked, the whole curve and, given `worth`, the best bid."""
    bidder, asked = Bidder(rules, outlook.limits), np.array([rules.fill_probability, *_CURVE])
    outcomes, wanted = (
        outlook.at(OUTCOME_LEVELS),
        outlook.at(asked if bidder.sign > 0 else 1 - asked),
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
        extras = {"quantity": rules.quantity, "correction": outlook.correction}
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
