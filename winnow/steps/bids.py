"""Bid advice from a price forecast."""

import numpy as np

from winnow.schemas.outputs import BidPoint, Bids, CurvePoint, Forecast, message_id
from winnow.schemas.series import Bid
from winnow.steps.outlook import Outlook, rounded

_CURVE = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


def advise(bid: Bid, outlook: Outlook, forecast: Forecast) -> Bids:
    """The price that fills as often as asked: a buyer's at or above the clearing price."""
    chances = np.array([bid.fill_probability, *_CURVE])
    prices = rounded(outlook.at(chances if bid.side == "buy" else 1 - chances))
    return Bids(
        id=message_id("bids", forecast.id),
        series=forecast.series,
        issued_at=forecast.issued_at,
        forecast_id=forecast.id,
        side=bid.side,
        fallback=forecast.fallback,
        points=[
            BidPoint(
                start=point.start,
                price=price,
                fill_probability=bid.fill_probability,
                correction=outlook.correction,
                curve=[
                    CurvePoint(price=on_curve, fill_probability=chance)
                    for on_curve, chance in zip(curve, _CURVE, strict=True)
                ],
            )
            for point, (price, *curve) in zip(forecast.points, prices, strict=True)
        ],
    )
