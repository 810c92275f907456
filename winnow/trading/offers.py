"""How much to trade a day ahead, and what that then earned.

A load is a plant whose output is negative, so here everything is sold, and in MWh.
"""

from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from winnow.forecaster.message import rounded
from winnow.forecaster.outcome import OFFER, OpenForecast, Outcome, SentFigures
from winnow.forecaster.scores import score
from winnow.forecaster.state import State
from winnow.forecaster.state.shared import SHARED_LEVELS, Latest
from winnow.kinds.registry import kind_of
from winnow.models.losses import EVEN_LEVELS, Tariff
from winnow.schemas.durations import HOUR
from winnow.schemas.outputs import (
    ForecastWarning,
    OfferPoint,
    Offers,
    OfferScore,
    Score,
    message_id,
    moment,
)
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Ints, first_known
from winnow.timeline.grid import Grid
from winnow.timeline.history import History
from winnow.timeline.intervals import on_intervals
from winnow.trading.gaps import Gaps

_HALVINGS = 40


def side_of(series: Series) -> Literal["buy", "sell"] | None:
    """What more of its figure calls for. None for a portfolio in which that differs by member."""
    if not series.members:
        return "buy" if kind_of(series).measure.is_bought else "sell"
    sides = [(side_of(series.links.named[n]), weight) for n, weight in series.shares.items()]
    sells = {side and (side == "sell") == (weight > 0) for side, weight in sides if weight}
    return "sell" if sells == {True} else "buy" if sells == {False} else None


def revenue(sold: Floats, made: Floats, prices: Floats, impact: float) -> Floats:
    """`prices` has the day-ahead, the short and the long one along its first axis."""
    price, short, long = prices
    rest = made - sold
    return sold * price + rest * (np.where(rest < 0, short, long) - impact * rest)


def best_offers(
    outcomes: Floats, gap: Floats, costs: Floats, impact: float, band: Floats
) -> Floats:
    """What earns most on average, (n,), given equally likely `outcomes` (n, some).

    A MWh more that is sold gains the `gap`. A MWh short and a MWh long each cost their row of
    `costs` (2, n). `band` (2, n) is the least and the most that may be sold.
    """
    (low, high), mean = band, outcomes.mean(axis=1)
    for _ in range(_HALVINGS):  # The gain from one more MWh only falls as more is sold.
        middle = (low + high) / 2
        short = (outcomes < middle[:, None]).mean(axis=1)
        gain = gap - costs[0] * short + costs[1] * (1 - short) - 2 * impact * (middle - mean)
        low, high = np.where(gain > 0, middle, low), np.where(gain > 0, high, middle)
    return (low + high) / 2


def offer(state: State, series: Series, latest: Latest, sent: SentFigures, gaps: Gaps) -> Outcome:
    """The offers for a forecast that is open, which are then open until they are settled."""
    rules, side, grid = series.offer, side_of(series), Grid.of(series)
    assert rules is not None and side is not None
    sign, slot, mwh = 1 if side == "sell" else -1, grid.slot(sent.start), _mwh_sold(series)
    rows = latest.is_newest
    value = first_known(latest.figures[rows, 2], latest.figures[rows, 0])
    outcomes = mwh * (latest.quantiles - latest.held_back)[rows] @ _interpolation(EVEN_LEVELS)
    # What the grid will not take cannot be sold, even where the whole band lies above that.
    left = sent.sent - latest.held_back[rows] @ _interpolation(sent.levels)
    sent = sent.model_copy(update={"value": value, "sent": left})
    gap, spread = gaps.gap[slot], gaps.spread[slot]
    costs = np.array([spread, spread])
    if not gaps.gap.any():
        tariff = Tariff.of(series.money, 1.0)
        is_told_by_prices = not series.money and (rules.impact or spread.any())
        if not is_told_by_prices:
            costs = np.outer([tariff.over, tariff.under][::sign], np.ones(len(slot)))
    # Where nothing at all is at stake, that leaves the median.
    sold = best_offers(outcomes, gap, costs + 1e-9, rules.impact, _band(sent, mwh))
    market = series.links.named[rules.price]
    price = first_known(values_of(state, market, sent.start, grid), gaps.price[slot])
    prices = np.array([price, price - gap + spread, price - gap - spread])[..., None]
    expected = revenue(sold[:, None], outcomes, prices, rules.impact).mean(axis=1)
    figures = rounded(sign * sold), rounded(expected), rounded(abs(mwh) * value)
    stale = (
        f"There is no recent interval with the prices {' and '.join(dict.fromkeys(rules.prices))}."
    )
    message = Offers(
        id=message_id("offers", latest.forecast_id),
        series=series.name,
        issued_at=moment(latest.issued_at),
        forecast_id=latest.forecast_id,
        side=side,
        edge=bool(gaps.gap.any()),
        fallback=latest.fallback,
        warnings=latest.warnings
        + [ForecastWarning(code="missing_input", message=stale)] * gaps.is_stale,
        points=[
            OfferPoint(
                start=moment(start),
                energy_mwh=energy,
                expected_revenue=None if np.isnan(earned) else earned,
                forecast_mwh=forecast,
            )
            for start, energy, earned, forecast in zip(sent.start.tolist(), *figures, strict=True)
        ],
    )
    unread = {"mixed": None, "mix": None, "centres": None, "spreads": None}
    offered = {"bid": np.array(figures[0]) / abs(mwh), "forecast_id": latest.forecast_id}
    waiting = OpenForecast.of(message.id, series.name, OFFER, sent)
    return Outcome([message], opened={waiting: sent.model_copy(update=unread | offered)})


def offer_score(
    truth: History, waiting: OpenForecast, sent: SentFigures, prices: Floats
) -> Score | None:
    """Over its first day, where there are a reading and `prices` (3, n). Errors are the offer's."""
    series, mwh = truth.series, _mwh_sold(truth.series)
    assert series.offer is not None and sent.bid is not None
    impact, made = series.offer.impact, mwh * truth.delivered.at(sent.start, truth.as_of)
    # A later day is offered again at the next gate.
    known = np.isfinite(made + prices.sum(axis=0)) & (sent.lead == sent.lead[0])
    delivered = truth.delivered.where(np.isin(truth.delivered.time, sent.start[known]))
    scored = score(
        replace(truth, delivered=delivered), waiting, sent.model_copy(update={"value": sent.bid})
    )
    if scored is None:
        return None
    # With everything known, the best lies at an end of the range, at the output, or at a peak.
    low, high = _band(sent, mwh)
    peaks = made + (prices[0] - prices[1:]) / (2 * impact or np.inf)
    choices = np.array(
        [low, high, made, *peaks.clip(np.minimum(low, made), np.maximum(high, made))]
    )
    earned = [
        revenue(sold, made, prices, impact) for sold in (mwh * sent.bid, mwh * sent.value, made)
    ]
    earned.append(revenue(choices, made, prices, impact).max(axis=0))
    totals = dict(zip(OfferScore.model_fields, np.array(earned)[:, known].sum(axis=1), strict=True))
    own = {"forecast_id": sent.forecast_id, "offer": OfferScore(**totals), "grid": None}
    return scored.model_copy(update=own)


def _interpolation(levels: ArrayLike) -> Floats:
    """What quantiles at SHARED_LEVELS are multiplied by, to give those at these levels."""
    known = ndtri(SHARED_LEVELS)
    return np.array([np.interp(ndtri(levels), known, one) for one in np.eye(len(known))])


def _mwh_sold(series: Series) -> float:
    """For each MW of one of its intervals."""
    return Grid.of(series).step / HOUR * (1 if side_of(series) == "sell" else -1)


def _band(sent: SentFigures, mwh: float) -> Floats:
    """Its outermost quantiles as what is sold, the lower first, (2, n)."""
    return np.sort(mwh * sent.sent[:, [0, -1]].T, axis=0)


def values_of(state: State, other: Series, starts: Ints, grid: Grid) -> Floats:
    """Another series' newest forecast for each of these intervals, or NaN."""
    latest = Latest.of(state, other.name, kind_of(other).schedule.main_product.name)
    if latest is None:
        return np.full(len(starts), np.nan)
    value = first_known(latest.figures[:, 2], latest.figures[:, 0])
    return on_intervals(latest.start, value, Grid.of(other), starts, grid)
