"""What the kinds share whose training days are valued and pruned."""

from abc import abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from winnow.kinds.kind import Kind
from winnow.kinds.products import DayAhead, Intraday, Product
from winnow.models.model import Model
from winnow.models.samples import Samples
from winnow.schemas.durations import HOUR
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Mask
from winnow.timeline.grid import Grid

OWN_RECORDS = "(own records)"
"""The source of what needs no feed: the calendar, and the series' own readings."""


class Input(NamedTuple):
    """One player in the game of features."""

    name: str
    source: str
    columns: Floats
    """(n, some), with nothing missing."""
    core: bool = False
    """Core inputs, about twenty columns in all, are the stand-in for days. They always stay."""
    features: tuple[str, ...] = ()
    """The real models' features that go when it is dropped."""

    @classmethod
    def of_driver(cls, name: str, main: str, x: Floats, features: tuple[str, ...]) -> "Input":
        """A driver that may be dropped, with one bend. `main` is the source of a plain name."""
        bent = np.c_[x, np.maximum(x[:, 0] - np.median(x[:, 0]), 0)]
        return cls(name, name.rpartition(":")[0] or main, bent, features=features)


class PrunedKind(Kind):
    """Power in MW, forecast for days and hours ahead, whose training days are valued and pruned."""

    judge: ClassVar[type[Model]]
    """The real model that must confirm a prune."""

    def products(self, series: Series) -> tuple[Product, ...]:
        return (DayAhead(), Intraday()) if series.intraday_hours else (DayAhead(),)

    def unit(self, series: Series) -> str:
        return "MW"

    def loss_unit(self, series: Series) -> tuple[str, float]:
        return "MWh", Grid.of(series).step / HOUR

    @abstractmethod
    def inputs(self, samples: Samples, source: str) -> list[Input]:
        """Its inputs, as a ridge regression can use them. `source` names the series' main one."""

    def extreme(self, samples: Samples) -> Mask:
        """Rows in conditions so rare that their day is never pruned."""
        return np.zeros(len(samples), bool)
