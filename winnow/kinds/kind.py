"""The plug: all that the steps need to know about one kind of series."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from winnow.kinds.products import Product
from winnow.models.model import Model
from winnow.models.samples import Samples, Targets
from winnow.schemas.durations import AfterPeriod, PublicationRule
from winnow.schemas.inputs import InputTopic
from winnow.schemas.series import Objective, Series
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.timeline.history import History
from winnow.timeline.quality import is_sentinel

WITHIN_A_DAY = ("5min", "10min", "15min", "20min", "30min", "1h")
_FOR_EVERY_KIND = (
    "name", "kind", "timezone", "resolution", "drivers", "quantiles", "objective", "models",
    "calendar", "holidays", "workdays", "pool", "published", "description",
)  # fmt: skip


class Kind(ABC):
    """A kind's message, samples, candidate models and schedule."""

    name: ClassVar[str]
    topic: ClassVar[InputTopic]
    field: ClassVar[str]
    """The field of its message that is forecast."""
    resolutions: ClassVar[tuple[str | None, ...]]
    required: ClassVar[tuple[str, ...]] = ()
    optional: ClassVar[tuple[str, ...]] = ()
    """Settings that it takes, beside the required ones and those that every kind takes."""

    naive: ClassVar[type[Model]]
    """What scores are set against, and the fallback. It needs no training."""
    models: ClassVar[tuple[type[Model], ...]] = ()
    """The candidates that compete by default."""
    rivals: ClassVar[tuple[type[Model], ...]] = ()
    """Models that compete only where a series names them."""
    lookback: ClassVar[int]
    """How many seconds of the past a forecast reads."""
    memory: ClassVar[int]
    """How many seconds of the past a training reads."""
    bounds: ClassVar[tuple[float, float]] = (-np.inf, np.inf)
    """What a target cannot pass, as multiples of its scale."""
    instants: ClassVar[bool] = False
    """Whether `start` is a moment, which may lie anywhere in its period."""
    peaks: ClassVar[bool] = False
    """Whether a forecast names the peak of each of its whole days."""
    shares_record: ClassVar[bool] = False
    """Whether weights and bands come from the whole pool's backtest, repeated at each training."""
    few_periods: ClassVar[bool] = False
    """Whether a whole history is a handful of figures, so that each has to count in a test."""
    feedback: ClassVar[bool] = False
    """Whether each result sends a correction for the next forecast."""

    level_lasts: ClassVar[int] = 1
    """How many days, or for slower kinds figures, a new level must last before it is followed."""
    repeats_itself: ClassVar[bool] = False
    """Whether a value that has never varied at some time of the day or year is taken as certain."""

    @abstractmethod
    def products(self, series: Series) -> tuple[Product, ...]:
        """Its schedules, the main one first."""

    @abstractmethod
    def unit(self, series: Series) -> str:
        """The unit of its forecasts."""

    @abstractmethod
    def features(self, history: History, targets: Targets) -> dict[str, Floats]:
        """Named columns, in which each row holds only what was known at its own issue time."""

    def main_product(self, series: Series) -> Product:
        """The one that its scores, values and reports are about."""
        return self.products(series)[0]

    def scale(self, history: History, targets: Targets) -> Floats:
        """What each row's target is divided by, so that a pool's series are alike."""
        return np.ones(len(targets.start))

    def needs(self, samples: Samples) -> tuple[str, tuple[str, ...]]:
        """An input that trained models cannot do without, and the features that stand for it."""
        return "", ()

    def objective(self, series: Series) -> Objective:
        """What `value` minimises."""
        return series.objective or "mape"

    def publication(self, series: Series) -> PublicationRule:
        """When a figure is known, where its message does not say."""
        return series.published or AfterPeriod(0)

    def refusal(self, series: Series, start: int, value: float, part: str) -> str | None:
        """Why a reading cannot be this series' at all, with the likely cause."""
        return None

    def impossible(self, series: Series, values: Floats) -> Mask:
        """Which raw readings are no measurement."""
        return is_sentinel(values)

    def faults(self, history: History) -> dict[str, Mask]:
        """Which of `history.readings.final()` are sick, by a code of `quality.FAULTS`."""
        return {}

    def held_back(self, history: History, starts: Ints) -> Mask:
        """Which intervals had their output limited, and so say nothing of what was possible."""
        return np.zeros(len(starts), bool)

    def extras(self, history: History, targets: Targets, value: Floats) -> dict[str, Floats]:
        """Further fields of each point, given its value. NaN leaves a field out."""
        return {}

    def capacity(self, history: History, starts: Ints) -> tuple[Floats, Floats] | None:
        """What is installed at each start, and what notices leave of it; None without a ceiling."""
        return None

    def limits(self, history: History) -> tuple[float, float]:
        """What no figure can pass, in the series' unit."""
        return -np.inf, np.inf

    def cannot_do_without(self, driver: str) -> bool:
        """Whether, with no driver like this one, the models are no better than the naive one."""
        return False

    def looks_measured(self, history: History) -> list[str]:
        """The drivers that know too much of the readings to be forecasts."""
        return []

    def may_shut_down(self, history: History, starts: Ints) -> Mask:
        """The intervals in which the weather itself may stop all output."""
        return np.zeros(len(starts), bool)

    def learn_shutdowns(self, history: History) -> list[float]:
        """What `shutdown_chance` needs to know of the series' history."""
        return []

    def shutdown_chance(self, samples: Samples, learnt: list[float]) -> Floats:
        """The chance that each row is 0. The models forecast only what happens otherwise."""
        return np.zeros(len(samples))

    def shut_down(self, samples: Samples) -> Mask:
        """The labelled rows in which that happened."""
        return np.zeros(len(samples), bool)

    def loss_unit(self, series: Series) -> tuple[str, float]:
        """The unit of a loss, and how many of it one unit of error over one interval makes."""
        return self.unit(series), 1.0

    def cost_unit(self, series: Series) -> str:
        """The unit of what errors cost: its currency, where it has one."""
        return series.money.currency if series.money else self.loss_unit(series)[0]

    @property
    def every_model(self) -> tuple[type[Model], ...]:
        """All that a series can name."""
        return self.naive, *self.models, *self.rivals

    def takes(self, setting: str) -> bool:
        """Whether a series of this kind may have that setting."""
        return setting in (*_FOR_EVERY_KIND, *self.required, *self.optional)

    def able(self, product: str) -> list[type[Model]]:
        """Those that can make this product."""
        return [m for m in self.every_model if m.products is None or product in m.products]

    def candidates(self, series: Series, product: str) -> tuple[type[Model], ...]:
        """The naive forecast, and then the models that compete for this product."""
        able = self.able(product)[1:]
        named = [model for model in able if model.name in (series.models or ())]
        if not named and series.models != (self.naive.name,):
            named = [model for model in able if model in self.models]
        return self.naive, *named

    def naive_competes(self, series: Series) -> bool:
        """Whether the naive forecast may have weight where a chosen model has a forecast."""
        return series.models is None or self.naive.name in series.models

    def samples(self, history: History, targets: Targets, member: int = 0) -> Samples:
        """The rows for these targets, labelled where the history has their reading."""
        features = self.features(history, targets)
        scale = self.scale(history, targets)
        grid = history.grid
        return Samples(
            issued=targets.issued,
            start=targets.start,
            end=targets.end,
            lead=targets.lead,
            day=grid.day(targets.start),
            slot=grid.slot(targets.start),
            member=np.full(len(scale), member),
            scale=scale,
            target=(history.readings.at(targets.start, history.as_of) / scale).clip(*self.bounds),
            x=np.column_stack(list(features.values())).astype(float),
            names=tuple(features),
            series=history.series,
        )
