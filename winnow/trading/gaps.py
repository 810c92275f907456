"""What the day-ahead price will exceed the imbalance price by, at each time of day."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from winnow.forecaster.guard.day_signs import day_table
from winnow.forecaster.history import read_readings
from winnow.schemas.durations import DAY, YEAR, AfterPeriod
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Ints, or_zero
from winnow.timeline.grid import Grid
from winnow.timeline.intervals import track_on_intervals
from winnow.timeline.source import FactSource

_SIZE_HALF_LIFE, _GAP_HALF_LIVES, _PRICE_HALF_LIFE = 14, (30, 120), 5
"""In days."""
_LARGEST_GAP = 3
"""A spike counts up to this many times the usual size of a gap."""
_KNOWN_AFTER_DAYS, _STALE_AFTER_DAYS = 2, 6
"""The second counts from when the prices should have come out."""
_FEWEST_DAYS, _BEYOND_CHANCE = 14, 2


@dataclass(frozen=True)
class Gaps:
    """What is expected in each slot of a day. Each array is (slots,)."""

    gap: Floats
    """The day-ahead price less the mean of the two imbalance prices; 0 without an edge."""
    spread: Floats
    """Half of the short price less the long one."""
    price: Floats
    """The day-ahead price of the last days, or NaN."""
    is_stale: bool
    """Whether there has lately been no interval with all the prices."""

    @classmethod
    def of(cls, facts: FactSource, series: Series, as_of: int) -> "Gaps":
        """From the last year's prices, on the series' own intervals."""
        assert series.offer is not None
        grid = Grid.of(series)
        starts = grid.between(as_of - YEAR, as_of + DAY)
        places = grid.day(starts), grid.slot(starts), DAY // grid.step
        price, short, long = (
            pd.DataFrame(day_table(row, *places)) for row in prices_of(facts, series, starts, as_of)
        )
        gaps = price - (short + long) / 2
        rules = (series.links.named[name].published for name in series.offer.prices)
        lag = max((rule.seconds for rule in rules if isinstance(rule, AfterPeriod)), default=0)
        is_stale = bool(gaps.tail(_STALE_AFTER_DAYS + lag // DAY).isna().all(axis=None))
        spread = _fading((short - long) / 2, _GAP_HALF_LIVES[0]).to_numpy()[-1]
        usual = _fading(price, _PRICE_HALF_LIFE).to_numpy()[-1]
        return cls(_edge(gaps) * (not is_stale), or_zero(spread).clip(0), usual, is_stale)


def prices_of(facts: FactSource, series: Series, starts: Ints, as_of: int) -> Floats:
    """The day-ahead, the short and the long price of each of a series' intervals, (3, n)."""
    assert series.offer is not None
    grid, found = Grid.of(series), {}
    for name in set(series.offer.prices):
        market = series.links.named[name]
        first = int(Grid.of(market).floor(starts[0]))
        track = read_readings(facts, market, first, starts[-1] + grid.step, as_of)
        found[name] = track_on_intervals(track, Grid.of(market), starts, grid)
    return np.array([found[name] for name in series.offer.prices])


def _edge(gaps: pd.DataFrame) -> Floats:
    """Tomorrow's gap in each slot, from past ones (days, slots), if acting on that has paid.

    Gaps are measured in their recent size, so that a year of dear power does not outweigh the rest.
    """
    size = _fading(gaps.abs().mean(axis=1).to_frame(), _SIZE_HALF_LIFE)[0]
    scaled = gaps.div(size.shift(_KNOWN_AFTER_DAYS).where(lambda own: own > 0), axis=0)
    tamed = scaled.clip(-_LARGEST_GAP, _LARGEST_GAP)
    slow, quick = (_fading(tamed, days) for days in _GAP_HALF_LIVES)
    usual = (slow + quick) / 2
    # With the spikes, since it is they that an edge in all the other intervals may be paying for.
    earned = (usual.shift(_KNOWN_AFTER_DAYS) * scaled).sum(axis=1, min_count=1).dropna()
    has_paid = len(earned) >= _FEWEST_DAYS and earned.mean() > _BEYOND_CHANCE * earned.sem()
    return or_zero(usual.to_numpy()[-1] * size.iloc[-1]) * has_paid


def _fading(table: pd.DataFrame, half_life: int) -> pd.DataFrame:
    return table.ewm(halflife=half_life).mean()
