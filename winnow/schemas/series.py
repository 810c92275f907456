"""The settings of one series."""

from datetime import date
from difflib import get_close_matches
from typing import Annotated, Any, ClassVar, Literal, Self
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

from winnow.schemas.durations import DAY, Clock, Duration, Publication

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

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )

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
    """A label."""
    revenue: float = 0
    """For each MWh produced."""
    over: float = Field(gt=0)
    """For each MWh forecast too high."""
    under: float = Field(gt=0)
    """For each MWh too low."""


class GridRules(Table):
    """How the grid operator scores and charges a farm's forecasts."""

    accuracy: Probability = 0.85
    """What a day-ahead forecast must reach."""
    intraday_accuracy: Probability = 0.9
    """What an intraday one must."""
    tolerance: Probability = 0.25
    """The share of capacity within which a point passes."""
    hours: float = Field(1, ge=0)
    """A shortfall is charged as this many hours at capacity."""
    price: float | None = Field(None, ge=0)
    """Of a charged MWh. By default `money.revenue`."""


class Retention(Table):
    """Whether, and how often, training days are valued and pruned."""

    enabled: bool = True
    """Whether days are valued and pruned."""
    every: Duration = Field("7d", validate_default=True)
    """How often, in whole days."""
    max_days: int = Field(730, ge=60)
    """The most days that are trained on."""
    pin: tuple[date, ...] = ()
    """Days that always stay."""
    drop: tuple[date, ...] = ()
    """Days that always go."""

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
    """Whether you buy or sell."""
    fill_probability: Probability = 0.8
    """How often `price` should fill."""
    quantity: float | None = Field(None, gt=0)
    """For each interval or round. Profits are for 1 without it."""
    tick: float | None = Field(None, ge=1e-6)
    """Prices are rounded to it, towards filling."""
    floor: float | None = None
    """The lowest price that you will bid. The market's own is in `limits`."""
    cap: float | None = None
    """The highest."""
    pricing: Literal["uniform", "pay_as_bid"] = "uniform"
    """Whether a filled bid trades at the clearing price or its own."""
    worth: float | None = None
    """What the power is worth to a buyer, or costs a seller. No `price` passes it."""

    @field_validator("pricing", mode="before")
    @classmethod
    def _with_hyphens_too(cls, name: object) -> object:
        return name.replace("-", "_") if isinstance(name, str) else name

    @model_validator(mode="after")
    def _limits_fit(self) -> "Bid":
        if self.floor is not None and self.cap is not None and self.floor >= self.cap:
            raise ValueError("has a floor that is not below its cap")
        name, limit = ("floor", self.floor) if self.side == "buy" else ("cap", self.cap)
        margin = 0 if self.worth is None or limit is None else self.worth - limit
        if margin < 0 if self.side == "buy" else margin > 0:
            raise ValueError(f"has a worth beyond its {name}, so every bid would trade at a loss")
        for limit in filter(None, (self.floor, self.cap)):
            if self.tick and abs(limit / self.tick - round(limit / self.tick)) > 1e-6:
                raise ValueError(f"has a limit of {limit:g}, which is not a multiple of its tick")
        return self


class Series(Table):
    """One forecast series. Its kind fills in what is left as None, and may add settings."""

    shapes_models: ClassVar[frozenset[str]] = frozenset({"kind", "resolution"})
    """The settings on which a pool must agree, since its models are shaped by them."""
    shapes_history: ClassVar[frozenset[str]] = frozenset(
        {"kind", "resolution", "timezone", "capacity_mw", "drivers", "parts"}
    )
    """The settings that decide how the series' facts are read."""

    name: str
    kind: str
    """One of [the kinds](#kinds)."""
    timezone: Zone
    """Such as `Asia/Shanghai`."""
    description: str | None = None
    """Shown in the report."""
    resolution: Resolution | None = None
    """The length of an interval. Each [kind](#kinds) takes only some."""
    capacity_mw: Capacity | None = None
    """Required. A number, or dated: `{ 2021-01-01 = 150, 2022-03-01 = 200 }`."""
    parts: int | None = Field(None, ge=1)
    """How many turbines or inverters send readings, each with its `part`."""
    latitude: float | None = Field(None, ge=-90, le=90)
    """Degrees north. With `longitude`, it is where [weather](weather.md) is fetched for."""
    longitude: float | None = Field(None, ge=-180, le=180)
    """Degrees east, so negative in the Americas."""
    gate: Clock = Field("09:00", validate_default=True)
    """The local time at which the next days are forecast."""
    days_ahead: int = Field(1, ge=1, le=10)
    """Up to 10."""
    weeks_ahead: int = Field(0, ge=0, le=53)
    """Up to 53, and 0 is off. The days after `days_ahead` are [forecast from climate](load.md)."""
    intraday_hours: int = Field(4, ge=0, le=24)
    """Up to 24, and 0 is off. It is most of a replay's time."""
    drivers: tuple[str, ...] | None = None
    """Sources of weather and indicators, by default its own name. The main one is its own, or else
    the first."""
    quantiles: tuple[Probability, ...] = Field((0.1, 0.5, 0.9), min_length=1)
    """The levels that each point gives."""
    objective: Objective | None = None
    """What `value` minimises. Each [kind](#kinds) has its default."""
    retention: Retention = Retention()
    """[Valuing and pruning](value.md) of training days."""
    models: tuple[str, ...] | None = Field(None, min_length=1)
    """The [models](methods.md#models) that compete, which may be [your own](models.md). `default`
    stands for the usual ones."""
    calendar: str | None = None
    """The country's weekends and holidays, such as `CN` or `AU-VIC`."""
    holidays: tuple[date, ...] = ()
    """Further days off."""
    workdays: tuple[date, ...] = ()
    """Days that are worked although `calendar` has them off, such as make-up workdays."""
    pool: str | None = None
    """Series of one pool share their models."""
    money: Money | None = None
    """Without it, losses are in MWh."""
    grid: GridRules | None = None
    """The grid operator's [scores](methods.md#scores)."""
    unit: str | None = None
    """A label, such as `EUR/MWh`."""
    published: Publication | None = None
    """When a figure comes out: `D-1 10:30`, or `+20d` after its period."""
    limits: tuple[float, float] | None = None
    """The market's lowest and highest price, such as `[-500, 4000]`."""
    bid: Bid | None = None
    """Asks for [bid advice](markets.md#bid-advice)."""
    sisters: tuple[str, ...] | None = None
    """[Markets that move with this one](markets.md#auctions)."""

    @field_validator("quantiles")
    @classmethod
    def _in_order(cls, levels: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(sorted(set(levels)))

    @field_validator("limits")
    @classmethod
    def _lowest_first(cls, limits: tuple[float, float] | None) -> tuple[float, float] | None:
        if limits is not None and limits[0] >= limits[1]:
            raise ValueError("should be the lowest price and then the highest, as [-500, 4000]")
        return limits

    @model_validator(mode="after")
    def _off_or_worked(self) -> "Series":
        if both := set(self.holidays) & set(self.workdays):
            raise ValueError(f"has {min(both)} in both holidays and workdays. Take it out of one")
        return self

    @model_validator(mode="after")
    def _both_coordinates(self) -> "Series":
        if (self.latitude is None) != (self.longitude is None):
            raise ValueError("has only one of `latitude` and `longitude`. Give both, or neither")
        return self

    @classmethod
    def of(cls, series: "Series") -> Self:
        """The same settings, typed as their kind's own subclass."""
        assert isinstance(series, cls), f"{series.name}'s settings did not come from winnow.config"
        return series

    @property
    def promised(self) -> float:
        """How often its outer band should hold."""
        return self.quantiles[-1] - self.quantiles[0]

    @property
    def sources(self) -> tuple[str, ...]:
        """The sources of its weather and indicators, its own first."""
        if self.drivers is None:
            return (self.name,)
        return tuple(sorted(dict.fromkeys(self.drivers), key=lambda name: name != self.name))
