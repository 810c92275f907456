"""What a kind's figures measure: their unit, their range, and what an error in one costs."""

from dataclasses import dataclass

import numpy as np

from winnow.kinds.parts.price_limits import price_limits
from winnow.models.losses import Tariff
from winnow.models.samples import Targets
from winnow.schemas.durations import HOUR
from winnow.schemas.series import Objective, Series
from winnow.timeline.arrays import Floats, Ints
from winnow.timeline.grid import Grid
from winnow.timeline.history import History


@dataclass(frozen=True)
class Measure:
    """A figure whose errors are counted in its own unit."""

    usual_unit: str
    """The unit of a series that does not set `unit`."""
    usual_objective: Objective = "mape"
    """What `value` minimises, for a series that does not set `objective`."""
    bounds: tuple[float, float] = (-np.inf, np.inf)
    """What a target cannot pass, as multiples of its scale."""
    peaks: bool = False
    """Whether a forecast names the peak of each of its whole days."""
    is_bought: bool = False
    """Whether it is power that is used, and not made."""

    def unit(self, series: Series) -> str:
        """The unit of a series' forecasts."""
        return series.unit or self.usual_unit

    def objective(self, series: Series) -> Objective:
        """What a series' `value` minimises."""
        return series.objective or self.usual_objective

    def loss_unit(self, series: Series) -> tuple[str, float]:
        """The unit of a loss, and how many of it one unit of error over one interval makes."""
        return self.unit(series), 1.0

    def cost_unit(self, series: Series) -> str:
        """The unit of what errors cost: the series' currency, where it has one."""
        return series.money.currency if series.money else self.loss_unit(series)[0]

    def tariff(self, series: Series) -> Tariff:
        """The cost of one unit of error over one interval, in the cost unit."""
        return Tariff.of(series.money, self.loss_unit(series)[1])

    def limits(self, history: History) -> tuple[float, float]:
        """What no figure can pass, in the series' unit."""
        return -np.inf, np.inf

    def capacity(self, history: History, starts: Ints) -> tuple[Floats, Floats] | None:
        """What is installed at each start, and what notices leave of it; None without a ceiling."""
        return None

    def extras(self, history: History, targets: Targets, value: Floats) -> dict[str, Floats]:
        """Further fields of each point, (n,) each, given its value. NaN leaves a field out."""
        return {}


@dataclass(frozen=True)
class Power(Measure):
    """Mean MW over an interval. An error costs by the MWh."""

    usual_unit: str = "MW"

    def loss_unit(self, series: Series) -> tuple[str, float]:
        return "MWh", Grid.of(series).step / HOUR


@dataclass(frozen=True)
class ClearingPrice(Measure):
    """A market's price, which stays within the market's limits."""

    usual_unit: str = "price"
    usual_objective: Objective = "mae"

    def limits(self, history: History) -> tuple[float, float]:
        return price_limits(history)
