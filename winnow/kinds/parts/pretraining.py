"""What a pretrained model is shown of a kind's series, and what is hoped of it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from winnow.timeline.arrays import Floats, Ints
from winnow.timeline.history import History

_YOUNG_DAYS, _GROWING_UP_DAYS = 28, 45


@dataclass(frozen=True)
class Pretraining:
    """The hopes hold only until a series' own record outweighs them."""

    covariates: Callable[[History, Ints], list[Floats]]
    """A few figures for each of some starts, past and future. Each costs as much as the series."""
    young_share: float
    """Its weight while winnow's own models have had only some weeks to learn from."""
    mature_share: float = 0
    steps: int = 2048
    """How many intervals of the past it reads."""

    def share(self, age_days: float) -> float:
        """Its weight in the forecasts of a series of that age, before there is any record."""
        youth = np.exp(-max(age_days - _YOUNG_DAYS, 0) / _GROWING_UP_DAYS)
        return float(self.mature_share + (self.young_share - self.mature_share) * youth)


def driver_tables(history: History, starts: Ints, names: list[str]) -> list[Floats]:
    """These drivers in each interval, as they are known now."""
    return [history.driver_in(name, starts, history.as_of) for name in names]


def days_off(history: History, starts: Ints) -> Floats:
    """1 for an interval of a weekend or a holiday, and else 0."""
    return history.calendar.is_day_off(history.grid.day(starts)).astype(float)
