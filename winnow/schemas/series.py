"""The settings of one series."""

from datetime import date
from difflib import get_close_matches
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

from winnow.schemas.durations import DAY, HOUR, Clock, Duration, Publication

Resolution = Literal["5min", "10min", "15min", "20min", "30min", "1h", "1mo", "1y"]
Objective = Literal["rmse", "mae", "mape", "money"]
Probability = Annotated[float, Field(gt=0, lt=1)]


def did_you_mean(word: str, known: Any) -> str:
    """A sentence that offers the nearest known word, or nothing."""
    near = get_close_matches(word, list(known), n=1)
    return f" Did you mean {near[0]!r}?" if near else ""


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        hint = did_you_mean(name, available_timezones()) or ' Use a name like "Asia/Shanghai".'
        raise ValueError(f"{name!r} is not a time zone.{hint}") from None
    return name


def _dated(capacity: object) -> object:
    return capacity if isinstance(capacity, dict) else {date.min: capacity}


Zone = Annotated[str, AfterValidator(_known_zone)]
Capacity = Annotated[
    dict[date, Annotated[float, Field(gt=0)]], BeforeValidator(_dated), Field(min_length=1)
]


class Table(BaseModel):
    """A table of settings, which refuses a name that it does not know."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown(cls, given: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for name in given if isinstance(given, dict) else ():
            if name not in known:
                hint = did_you_mean(name, known) or f" The settings here are {', '.join(known)}."
                raise ValueError(f"has no setting {name!r}.{hint}")
        return given


class Money(Table):
    """What a MWh earns, and what each MWh of forecast error costs."""

    currency: str
    revenue: float = 0
    over: float = Field(gt=0)
    under: float = Field(gt=0)


class GridRules(Table):
    """How the grid operator scores and charges a farm's forecasts."""

    accuracy: Probability = 0.85
    intraday_accuracy: Probability = 0.9
    tolerance: Probability = 0.25
    hours: float = Field(1, ge=0)
    price: float | None = Field(None, ge=0)


class Retention(Table):
    """Whether, and how often, training days are valued and pruned."""

    enabled: bool = True
    every: Duration = 7 * DAY
    max_days: int = Field(730, ge=60)
    pin: tuple[date, ...] = ()
    drop: tuple[date, ...] = ()

    @field_validator("every")
    @classmethod
    def _whole_days(cls, seconds: int) -> int:
        if seconds < DAY or seconds % DAY:
            raise ValueError('must be whole days, such as "1d" or "7d"')
        return seconds

    @model_validator(mode="after")
    def _pinned_or_dropped(self) -> "Retention":
        if both := set(self.pin) & set(self.drop):
            raise ValueError(f"both pins and drops {min(both)}. Take it out of one list")
        return self


class Bid(Table):
    """The bid advice that goes with each forecast."""

    side: Literal["buy", "sell"]
    fill_probability: Probability = 0.8
    quantity: float | None = Field(None, gt=0)
    tick: float | None = Field(None, ge=1e-6)
    floor: float | None = None
    cap: float | None = None
    pricing: Literal["uniform", "pay_as_bid"] = "uniform"
    worth: float | None = None

    @field_validator("pricing", mode="before")
    @classmethod
    def _with_hyphens_too(cls, name: object) -> object:
        return name.replace("-", "_") if isinstance(name, str) else name

    @model_validator(mode="after")
    def _limits_fit(self) -> "Bid":
        if self.floor is not None and self.cap is not None and self.floor >= self.cap:
            raise ValueError("has a floor that is not below its cap")
        for limit in filter(None, (self.floor, self.cap)):
            if self.tick and abs(limit / self.tick - round(limit / self.tick)) > 1e-6:
                raise ValueError(f"has a limit of {limit:g}, which is not a multiple of its tick")
        return self


class Boosting(Table):
    """How an investment's AdaBoost models prepare the books."""

    filling: Literal["neighbours", "clusters"] = "neighbours"
    features: Literal["growth", "shares", "standardised"] = "growth"


class Learner(Table):
    """The mechanisms of an auction's adaptive model."""

    forgetting: Literal["auto", "linear", "exponential", "none"] = "auto"
    inertia: bool = True
    scaling: bool = True
    regularisation: bool = True
    feedback: bool = True


class Series(Table):
    """One forecast series. Its kind fills in what is left as None."""

    name: str
    kind: str
    timezone: Zone
    description: str | None = None
    resolution: Resolution | None = None
    capacity_mw: Capacity | None = None
    parts: int | None = Field(None, ge=1)
    gate: Clock = 9 * HOUR
    days_ahead: int = Field(1, ge=1, le=10)
    intraday_hours: int = Field(4, ge=0, le=24)
    drivers: tuple[str, ...] | None = None
    quantiles: tuple[Probability, ...] = Field((0.1, 0.5, 0.9), min_length=1)
    objective: Objective | None = None
    retention: Retention = Retention()
    models: tuple[str, ...] | None = Field(None, min_length=1)
    calendar: str | None = None
    pool: str | None = None
    money: Money | None = None
    grid: GridRules | None = None
    unit: str | None = None
    published: Publication | None = None
    bid: Bid | None = None
    sisters: tuple[str, ...] | None = None
    boosting: Boosting = Boosting()
    learner: Learner = Learner()

    @field_validator("quantiles")
    @classmethod
    def _in_order(cls, levels: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(sorted(set(levels)))

    @property
    def sources(self) -> tuple[str, ...]:
        """The sources of its weather and indicators, its own first."""
        if self.drivers is None:
            return (self.name,)
        return tuple(sorted(dict.fromkeys(self.drivers), key=lambda name: name != self.name))
