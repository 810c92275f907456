"""The forecasts of a series that others read. They have owners of their own, to be loaded alone."""

from collections.abc import Iterable
from typing import ClassVar, Self

import numpy as np

from winnow.forecaster.state.values import Array, Key, State, Value
from winnow.models.model import LEVELS
from winnow.schemas.outputs import Bids, ForecastWarning
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Ints, Mask

SHARED_LEVELS = np.r_[0.001, LEVELS, 0.999]
"""The outermost two stand for the least and the most that is possible."""


class _Shared(Value):
    owner_prefix: ClassVar[str]

    @classmethod
    def owner(cls, series: str) -> str:
        """Under which a series' are kept."""
        return f"{cls.owner_prefix}:{series}"

    @classmethod
    def key(cls, series: str, product: str) -> Key:
        """That of one product's."""
        return Key(cls, cls.owner(series), product)

    @classmethod
    def of(cls, state: State, series: str, product: str) -> Self | None:
        """A series' own, if it has had any since another began to read it."""
        return state.find(cls, cls.owner(series), product)


class Latest(_Shared):
    """The newest forecast of each interval that is still of use. Arrays have a row for each.

    The other fields are those of the newest message.
    """

    stored_as = owner_prefix = "latest"

    forecast_id: str
    issued_at: int
    fallback: str | None
    warnings: list[ForecastWarning]
    bids: Bids | None = None
    """For a quantity of 1, where they wait for another series' forecast to give it."""

    start: Array
    is_newest: Array
    """Whether the newest message has the row, and not only the one before it."""
    figures: Array
    """`value`, the naive forecast, and `capped` or NaN, (n, 3)."""
    quantiles: Array
    """At SHARED_LEVELS, (n, len(SHARED_LEVELS))."""
    held_back: Array
    """What an announced curtailment takes off each of those."""

    def after(self, earlier: "Latest | None") -> "Latest":
        """With the rows that only the earlier one has. A reader may be a gate behind."""
        if earlier is None:
            return self
        kept = ~np.isin(earlier.start, self.start) & earlier.is_newest
        old = vars(earlier) | {"is_newest": np.zeros(len(kept), bool)}
        order = np.r_[earlier.start[kept], self.start].argsort()
        rows = {
            name: np.concatenate([old[name][kept], getattr(self, name)])[order]
            for name in ("start", "is_newest", "figures", "quantiles", "held_back")
        }
        return self.model_copy(update=rows)


class _Past(_Shared):
    """Forecasts of the past, by `start` and then by `issued`. Each array is (n,)."""

    owner_prefix = "past"

    issued: Array
    start: Array
    value: Array

    @classmethod
    def in_order(cls, **arrays: Ints | Floats) -> Self:
        """From rows in any order."""
        return cls(**arrays).take(np.lexsort((arrays["issued"], arrays["start"])))

    def take(self, rows: Ints | Mask | slice) -> Self:
        """Only these rows."""
        return type(self)(**{name: array[rows] for name, array in self})


class Issued(_Past):
    """Those that were really sent, for a series that is another's input."""

    stored_as = "issued"


class Hindcast(_Past):
    """Those of a training's backtest. Each is by models that had seen only earlier days."""

    stored_as = "hindcast"

    error: Array
    """The reading less the median; NaN where that is not known."""
    spread: Array
    """The standard deviation that the forecast's band stood for."""


def owners_to_forecast(every: Iterable[Series]) -> set[str]:
    """Whose shared values the forecasts of these series read or write."""
    owners = set()
    for series in every:
        own = [series.name] * bool(series.links.uses)
        owners |= {Latest.owner(name) for name in (*own, *series.shares)}
        owners |= {
            _Past.owner(name) for name in (*own * ("input" in series.links.uses), *series.inputs)
        }
    return owners


def owners_to_train(every: Iterable[Series]) -> set[str]:
    """Whose their trainings and valuations read."""
    return {_Past.owner(name) for one in every for name in (*one.shares, *one.inputs)}


def owners_to_advise(every: Iterable[Series]) -> set[str]:
    """Whose their offers and bids read."""
    names = (
        name for one in every for name in (one.name, *one.links.named) if name not in one.shares
    )
    return {Latest.owner(name) for name in names}


class Advised(Value):
    """The last forecast whose offers or bids have been sent."""

    stored_as = "advised"

    forecast_id: str
    lacking: int = 0
    """How many of those bids had no quantity, since its series had not been forecast."""
