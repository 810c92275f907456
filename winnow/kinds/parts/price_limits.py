"""The lowest and highest price of a market, and zeros that are no price."""

import numpy as np

from winnow.schemas.durations import HOUR
from winnow.timeline.arrays import Mask
from winnow.timeline.history import History

_DAYS_AT_A_LIMIT = 3
_STANDS_OUT = 3
"""A limit is met this many times as often as the next price, so a coarse tick makes none."""


def price_limits(history: History) -> tuple[float, float]:
    """The market's floor and cap in the series' unit, infinite where there is none.

    They are the `limits` setting or, without it, an extreme at which prices have often sat.
    """
    series, prices = history.series, history.delivered.final()
    if series.limits is not None:
        return series.limits
    values, counts = np.unique(prices.value, return_counts=True)
    if len(values) < 3:
        return -np.inf, np.inf
    bid_limits = (series.bid.floor, series.bid.cap) if series.bid else ()

    def is_limit(extreme: int, beside: int) -> bool:
        days = len(np.unique(history.grid.day(prices.time[prices.value == values[extreme]])))
        if values[extreme] in bid_limits:  # Bidders often copy the market's, so less proof will do.
            return days >= _DAYS_AT_A_LIMIT - 1
        return days >= _DAYS_AT_A_LIMIT and counts[extreme] >= _STANDS_OUT * counts[beside]

    return (
        float(values[0]) if is_limit(0, 1) else -np.inf,
        float(values[-1]) if is_limit(-1, -2) else np.inf,
    )


def placeholder_days(history: History) -> Mask:
    """Which final prices are in a local day of nothing but 0, in a market that is seldom there."""
    prices = history.readings.final()
    zero = prices.value == 0
    if not zero.any():
        return zero
    day = np.unique(history.grid.day(prices.time), return_inverse=True)[1]
    zeros, count = np.bincount(day, zero), np.bincount(day)
    all_zero = (zeros == count) & (count * history.grid.step >= 12 * HOUR)
    # Where other days have sat at 0 for half their length, a whole one may.
    habitual = ((zeros >= count / 2) & ~all_zero).sum() >= _DAYS_AT_A_LIMIT
    return all_zero[day] & (not habitual)
