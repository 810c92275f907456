"""A weighted sum of other series. It has no feed and no models: see `forecaster.portfolio`."""

from dataclasses import dataclass
from typing import ClassVar

from winnow.kinds.consumption.kind import Consumption
from winnow.kinds.investment.kind import Investment
from winnow.kinds.kind import Kind
from winnow.kinds.parts.measure import Measure, Power
from winnow.kinds.parts.options import WITHIN_A_DAY, Options
from winnow.kinds.parts.schedule import DaysAndHours
from winnow.models.samples import Targets
from winnow.schemas.durations import DAY, YEAR
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats
from winnow.timeline.history import History


@dataclass(frozen=True)
class _OfItsMembers(Power):
    """In whatever unit they share."""

    def loss_unit(self, series: Series) -> tuple[str, float]:
        is_power = self.unit(series) == self.usual_unit
        return super().loss_unit(series) if is_power else Measure.loss_unit(self, series)


class _Total(Kind):
    name = "portfolio"
    topic = "generation"  # Nothing on it is ever read for a portfolio.
    field = "power_mw"
    weather = ()

    options = Options(
        (*WITHIN_A_DAY, "1mo", "1y"),
        required=("members",),
        optional=("weights", "gate", "days_ahead", "intraday_hours", "money", "offer"),
        without=(
            "drivers", "inputs", "models", "calendar", "holidays", "workdays", "pool", "published",
            "latitude", "longitude",
        ),
    )  # fmt: skip
    measure = _OfItsMembers()

    def features(self, history: History, targets: Targets) -> dict[str, Floats]:
        return {}


class _OfMonths(_Total):
    schedule = Consumption.schedule


class _OfYears(_Total):
    schedule = Investment.schedule


class Portfolio(_Total):
    """It is forecast when its members are."""

    schedule = DaysAndHours(lookback=15 * DAY, memory=3 * YEAR)
    forms: ClassVar = {"1mo": _OfMonths(), "1y": _OfYears()}


KIND = Portfolio()
