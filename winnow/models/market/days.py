"""Whole days of prices, on a scale that tames spikes."""

import numpy as np

from winnow.models.days import Days
from winnow.models.market.features import PRICE_LAGS
from winnow.models.samples import Samples
from winnow.timeline.arrays import Arrays, Floats

_SCALING_DAYS = 365


class PriceDays(Days):
    """Whole days of prices and drivers, each scaled as in training."""

    def __init__(self, samples: Samples, scaling: Arrays) -> None:
        super().__init__(samples, int(scaling["slots"][0]))
        self.scaling = scaling

    @staticmethod
    def scaling_of(samples: Samples) -> Arrays:
        """The median and robust spread over the last year, of the price and of each feature."""
        table = np.c_[samples.target, samples.x]
        recent = table[samples.day > samples.day.max() - _SCALING_DAYS]
        centre, spread = np.zeros(table.shape[1]), np.ones(table.shape[1])
        for number, column in enumerate(recent.T):
            if len(column := column[np.isfinite(column)]):
                centre[number] = np.median(column)
                away = abs(column - centre[number])
                spread[number] = max(1.4826 * np.median(away), 0.5 * away.mean()) or 1.0
        return {"centre": centre, "spread": spread, "slots": np.array([samples.slot.max() + 1])}

    def tamed(self, values: Floats, column: int = 0) -> Floats:
        """The inverse hyperbolic sine, which is a logarithm that allows negative prices."""
        return np.arcsinh(
            (values - self.scaling["centre"][column]) / self.scaling["spread"][column]
        )

    def prices(self, tamed: Floats) -> Floats:
        """Undo `tamed`."""
        return np.sinh(tamed.clip(-10, 10)) * self.scaling["spread"][0] + self.scaling["centre"][0]

    def targets(self) -> Floats:
        """The tamed prices, (days, slots)."""
        return self.table(self.tamed(self.samples.target))

    def inputs(self) -> Floats:
        """Every lag and driver through the whole day, and the calendar. Gaps are typical."""
        samples, pieces = self.samples, []
        for number, name in enumerate(samples.names):
            if name in PRICE_LAGS or name.startswith("driver"):
                column = 0 if name in PRICE_LAGS else number + 1
                pieces.append(self.in_blocks(self.table(self.tamed(samples[name], column))))
        weekday = samples["weekday"][self.first, None] == np.arange(7)
        flags = np.c_[samples["holiday"], samples["holiday-1d"], samples.lead > 0][self.first]
        return np.nan_to_num(np.hstack([*pieces, weekday, flags]))
