"""Whole days of prices, on a scale that tames spikes."""

import numpy as np

from winnow.kinds.price.features import PRICE_LAGS
from winnow.kinds.price.merit_order import WINDOWS_DAYS
from winnow.models.days import Days
from winnow.models.model import LEVELS, MEDIAN
from winnow.models.samples import Samples
from winnow.timeline.arrays import Arrays, Floats, first_known, mean_known

_SCALING_DAYS = 365
_VOLATILITY_HALF_LIFE_DAYS = 10


class PriceDays(Days):
    """Whole days of prices and drivers, each scaled as in training.

    Prices are measured from the last year's median or, if `relative`, from each day's own recent
    level and spread. Only that makes a year at another level of prices look like this one.
    """

    def __init__(self, samples: Samples, scaling: Arrays, relative: bool) -> None:
        super().__init__(samples, int(scaling["slots"][0]))
        self.scaling = scaling
        self.lags = np.array([self.table(samples[name]) for name in PRICE_LAGS])
        usual, usual_spread = scaling["centre"][0], scaling["spread"][0]
        self.centre, self.spread = np.full((2, len(self.day), 1), [[[usual]], [[usual_spread]]])
        if relative:
            known = np.where(np.isnan(self.lags), usual, self.lags)
            self.centre = np.median(known[0], axis=1)[:, None]
            # An axis at a time, or one day alone would be summed in another order than many.
            distance = abs(known - self.centre).clip(max=4 * usual_spread).mean(axis=0).mean(axis=1)
            self.spread = distance[:, None] + 0.3 * usual_spread

    @staticmethod
    def scaling_of(samples: Samples) -> Arrays:
        """What a model stores to scale by: the last year's medians and robust spreads.

        `centre` and `spread` are (1 + features,), the price's first. `slots` is a day's intervals.
        """
        table = np.c_[samples.target, samples.x]
        recent = table[samples.day > samples.day.max() - _SCALING_DAYS]
        centre, spread = np.zeros(table.shape[1]), np.ones(table.shape[1])
        for number, column in enumerate(recent.T):
            if len(column := column[np.isfinite(column)]):
                centre[number] = np.median(column)
                distance = abs(column - centre[number])
                spread[number] = max(1.4826 * np.median(distance), 0.5 * distance.mean()) or 1.0
        return {"centre": centre, "spread": spread, "slots": np.array([samples.slot.max() + 1])}

    def tamed(self, prices: Floats) -> Floats:
        """Prices (..., days, slots) scaled and put through asinh, a logarithm for any sign."""
        return np.arcsinh((prices - self.centre) / self.spread)

    def prices(self, tamed: Floats) -> Floats:
        """Undo `tamed` for each interval's quantiles, (n, levels), giving the series' unit."""
        return np.sinh(tamed.clip(-8, 8)) * self.spread[self.row] + self.centre[self.row]

    def targets(self) -> Floats:
        """The tamed prices, (days, slots)."""
        return self.tamed(self.table(self.samples.target))

    def merits(self) -> list[Floats]:
        """The tamed prices by each merit order, (days, slots). In a gap, the latest day's."""
        tables = (self.table(self.samples[n]) for n in self.samples.names if n in WINDOWS_DAYS)
        return [self.tamed(first_known(table, self.lags[0])) for table in tables]

    def drivers(self) -> dict[str, Floats]:
        """Each driver, now and on the earlier days, as (days, slots)."""
        centre, spread = self.scaling["centre"][1:], self.scaling["spread"][1:]
        return {
            name: np.arcsinh((self.table(self.samples[name]) - centre[n]) / spread[n] / 3) * 3
            for n, name in enumerate(self.samples.names)
            if name.startswith("driver")
        }

    def summary(self) -> Floats:
        """What a day's intervals share, (days, columns): calendar, level, the last day's shape."""
        samples, latest = self.samples, self.tamed(self.lags[0])
        weekday = samples["weekday"][self.first, None] == np.arange(7)
        flags = np.c_[samples["holiday"], samples["holiday-1d"], samples.lead > 0, samples.lead / 4]
        usual, usual_spread = self.scaling["centre"][0], self.scaling["spread"][0]
        level = np.c_[
            np.arcsinh((self.centre - usual) / usual_spread), np.log(self.spread / usual_spread)
        ]
        shape = np.c_[latest[:, -1], latest.min(axis=1), latest.max(axis=1)]
        means = mean_known(self.tamed(self.lags)).T
        longer = self.tamed(np.c_[samples["level-week"], samples["level-month"]][self.first])
        return np.nan_to_num(np.hstack([weekday, flags[self.first], level, shape, means, longer]))

    def inputs(self) -> Floats:
        """Every lag and driver by the hour, and then the summary, (days, columns). A gap is 0."""
        tables = [*self.tamed(self.lags), *self.merits(), *self.drivers().values()]
        return np.nan_to_num(np.hstack([*map(self.in_blocks, tables), self.summary()]))


def bands(errors: Floats, age: Floats) -> Floats:
    """Offsets from the median to each quantile, (slots, levels), from `errors` (days, slots).

    They have the last year's shape at the recent errors' size. `age` (days,) is in days.
    """
    errors, age = errors[age < 365], age[age < 365]
    size = abs(errors).mean(axis=0) + 1e-9
    shape = np.quantile(errors / size, LEVELS)
    recency = 0.5 ** (age / _VOLATILITY_HALF_LIFE_DAYS)
    lately = np.average((abs(errors) / size).mean(axis=1), weights=recency)
    return np.outer(size * lately, shape - shape[MEDIAN])
