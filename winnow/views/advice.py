"""Bids and offers as columns of a table, and charts of the past ones against what happened."""

from collections.abc import Sequence

import numpy as np

from winnow.kinds.registry import kind_of
from winnow.schemas.advice import Bid
from winnow.schemas.durations import HOUR
from winnow.schemas.outputs import BidPoint, Bids, OfferPoint, Offers
from winnow.schemas.series import Series
from winnow.timeline.arrays import Ints
from winnow.timeline.history import History
from winnow.trading.bidding import Bidder
from winnow.views.charts import BLUE, GREY, INK, ORANGE, Chart, line, marks
from winnow.views.columns import Column, Numbers, Times, Words, decimals
from winnow.views.issued import last_of_each, starts_of
from winnow.views.time_charts import time_layout
from winnow.views.wording import local_time


def bid_columns(bids: Sequence[BidPoint | None], side: str, unit: str) -> list[Numbers]:
    """The price to enter comes first."""

    def each(name: str) -> list[float]:
        return [getattr(bid, name, np.nan) for bid in bids]

    best = [bid.best.price if bid and bid.best else np.nan for bid in bids]
    return [
        Numbers.exact(f"{side.capitalize()} at ({unit})", each("price")),
        Numbers.shares("Chance to fill", each("fill_probability")),
        Numbers.of("Quantity", each("quantity")),
        Numbers.of("Expected profit", each("expected_profit")),
        Numbers.exact("Most profitable bid", best),
    ]


def curve_column(bids: Sequence[BidPoint | None]) -> Words:
    """Each bid's other prices, with their chances."""
    curves = [bid.curve if bid else [] for bid in bids]
    digits = decimals([bid.price for bid in bids if bid])
    return Words(
        "Curve",
        [
            ", ".join(f"{one.fill_probability:.0%} at {one.price:.{digits}f}" for one in curve)
            for curve in curves
        ],
    )


def offer_columns(offers: Sequence[OfferPoint | None], side: str, series: Series) -> list[Numbers]:
    """The energy to enter comes first."""
    energy, revenue = (
        [getattr(offer, name, np.nan) for offer in offers]
        for name in ("energy_mwh", "expected_revenue")
    )
    money = f" ({currency})" if (currency := offer_currency(series)) else ""
    sign = ", a payment if negative" if side == "buy" else ""
    return [
        Numbers.of(f"{side.capitalize()} (MWh)", energy),
        Numbers.of(f"Expected revenue{money}{sign}", revenue),
    ]


def offer_currency(series: Series) -> str:
    """That of the market on which it trades, or nothing where that has no `unit`."""
    unit = series.offer and series.links.named[series.offer.price].unit
    return unit.partition("/")[0] if unit else ""


def bids_chart(advice: Sequence[Bids], rules: Bid, history: History) -> Chart:
    """The last bid for each interval, and whether it filled. It leaves out the other side's."""
    rules = rules.model_copy(update={"side": advice[-1].side})
    advice = [bids for bids in advice if bids.side == rules.side]
    series, (starts, rows, issued) = history.series, _last_points(advice, history.series)
    every = [point for bids in advice for point in bids.points]
    points, unit = [every[row] for row in rows], kind_of(series).measure.unit(series)
    bid, *more = bid_columns(points, rules.side, unit)
    price = history.delivered.at(starts, history.as_of)
    has_cleared = np.isfinite(price)
    filled = Bidder(rules).fills(np.array([point.price for point in points]), price).astype(bool)
    result = np.where(has_cleared, np.where(filled, "Filled", "Not filled"), "Awaited")
    cleared, times = Numbers.exact(f"Cleared at ({unit})", price), Times.of(series, starts)
    traces = [
        line(bid, ORANGE, "Bid"),
        line(cleared, INK, "Cleared at"),
        *marks("Not filled", np.where(has_cleared & ~filled, price, np.nan)),
    ]
    side = "below" if rules.side == "buy" else "above"
    note = f"In {unit}. A bid to {rules.side} fills when the market clears at it or {side} it."
    columns: list[Column] = [times, bid, *more, cleared, Words("Result", result.tolist())]
    columns += [issued, curve_column(points)]
    return Chart("Bids and clearing prices", note, traces, time_layout(times), columns)


def offers_chart(advice: Sequence[Offers], history: History) -> Chart:
    """The last offer for each interval, beside the forecast and what was then made or used."""
    series, (starts, rows, issued) = history.series, _last_points(advice, history.series)
    every = [point for offers in advice for point in offers.points]
    points, side = [every[row] for row in rows], advice[-1].side
    offer, revenue = offer_columns(points, side, series)
    forecast = Numbers.of("Forecast (MWh)", [point.forecast_mwh for point in points], offer.digits)
    energy = history.delivered.at(starts, history.as_of) * history.grid.step / HOUR
    actual, times = Numbers.of("Actual (MWh)", energy, offer.digits), Times.of(series, starts)
    traces = [
        line(offer, BLUE, "Offer"),
        line(forecast, GREY, "Forecast"),
        line(actual, INK, "Actual"),
    ]
    note = f"MWh to {side}. The gap between offer and actual is settled at the imbalance price."
    columns = times, offer, revenue, forecast, actual, issued
    return Chart("Offers", note, traces, time_layout(times), columns)


def _last_points(advice: Sequence[Bids | Offers], series: Series) -> tuple[Ints, Ints, Words]:
    """For each interval's newest point: its start, its number among all, and when it was issued."""
    starts = np.concatenate([starts_of(one.points) for one in advice])
    sent = [local_time(series, int(one.issued_at.timestamp())) for one in advice]
    rows = last_of_each(starts)
    issued = np.repeat(sent, [len(one.points) for one in advice])[rows]
    return starts[rows], rows, Words("Issued", issued.tolist())
