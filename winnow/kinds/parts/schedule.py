"""When a kind's figures come out, when it is forecast, and how far back that reads."""

from dataclasses import dataclass

from winnow.kinds.parts.products import DayAhead, Intraday, Product
from winnow.schemas.durations import AfterPeriod, PublicationRule
from winnow.schemas.series import Series
from winnow.timeline.grid import Grid


@dataclass(frozen=True)
class Schedule:
    """One product, and figures that are known when their interval is over."""

    main_product: Product
    """The one that scores, values and reports are about."""
    lookback: int
    """How many seconds of the past a forecast reads."""
    memory: int
    """How many seconds of the past a training reads."""
    instants: bool = False
    """Whether a figure's `start` is a moment, which may lie anywhere in its period."""
    corrects: bool = False
    """Whether each result sends a correction for the next forecast."""

    def products(self, series: Series) -> tuple[Product, ...]:
        """All that a series is forecast as, the main one first."""
        return (self.main_product,)

    def patience(self, series: Series, product: str = "") -> int:
        """How long a forecast waits for a dead feed: as its product says, or two periods."""
        own = (one.patience for one in self.products(series) if one.name == product)
        return max(next(own, Product.patience), 2 * Grid.of(series).step)

    def publication(self, series: Series) -> PublicationRule:
        """When a figure is known, where neither its message nor `published` says."""
        return AfterPeriod(0)

    def carries_errors(self, series: Series) -> bool:
        """Whether a correction carries part of the last error into the next forecast."""
        return self.corrects


class DaysAndHours(Schedule):
    """The next days at a daily gate and, unless `intraday_hours` is 0, the next hours too."""

    def __init__(self, lookback: int, memory: int) -> None:
        super().__init__(DayAhead(), lookback, memory)

    def products(self, series: Series) -> tuple[Product, ...]:
        return (self.main_product, Intraday()) if series.intraday_hours else (self.main_product,)
