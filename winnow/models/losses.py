"""What an error costs, and the point of a distribution that costs least."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from winnow.models.median import median_of_sorted
from winnow.schemas.series import Money, Objective
from winnow.timeline.arrays import Floats

EVEN_LEVELS = (np.arange(99) + 0.5) / 99
"""Levels whose quantiles are equally likely outcomes."""


def pinball(actual: Floats, quantiles: Floats, levels: ArrayLike) -> Floats:
    """Each row's pinball loss, averaged over the levels, (..., n).

    `actual` is (n,) and `quantiles` is (..., n, len(levels)).
    """
    miss = actual[:, None] - quantiles
    return (miss * (np.asarray(levels) - (miss < 0))).mean(axis=-1)


@dataclass(frozen=True)
class Tariff:
    """The cost of one unit of forecast above the reading, and of one below it."""

    over: float = 1.0
    under: float = 1.0

    @classmethod
    def of(cls, money: Money | None, units: float) -> "Tariff":
        """The tariff where one unit of error is `units` MWh. Without money, the cost is in MWh."""
        return cls(money.over * units, money.under * units) if money else cls(units, units)

    @property
    def cheapest_level(self) -> float:
        """The quantile with the lowest expected cost."""
        return self.under / (self.over + self.under)

    def cost(self, forecast: Floats, actual: Floats) -> Floats:
        """The cost of each forecast's error. The arrays broadcast against each other."""
        error = forecast - actual
        return np.maximum(self.over * error, -self.under * error)


def cheapest_point(outcomes: Floats, objective: Objective, tariff: Tariff) -> Floats:
    """The point forecast (n,) that minimises the objective's expected loss.

    `outcomes` is each row's quantiles at EVEN_LEVELS, (n, len(EVEN_LEVELS)), ascending.
    """
    if objective == "rmse":
        return outcomes.mean(axis=1)
    if objective == "mape":
        # The median, with each outcome weighted by 1/size. Outcomes near 0 would take it all.
        size = abs(outcomes.T)
        running = np.cumsum(1 / np.maximum(size, 0.05 * size.max(axis=0) + 1e-12), axis=0)
        return median_of_sorted(outcomes.T, running, total=running[-1])
    level = tariff.cheapest_level if objective == "money" else 0.5
    return np.quantile(outcomes, level, axis=1, method="hazen")
