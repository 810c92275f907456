"""The settings of one series."""

from collections import Counter
from datetime import date
from typing import Annotated, Any, ClassVar, Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PrivateAttr,
    field_validator,
    model_validator,
)

from winnow.schemas.advice import Bid, Offer
from winnow.schemas.durations import DAY, Clock, Duration, Publication
from winnow.schemas.links import Links
from winnow.schemas.table import Probability, Table, did_you_mean

Resolution = Literal["5min", "10min", "15min", "20min", "30min", "1h", "1mo", "1y"]
Objective = Literal["rmse", "mae", "mape", "money"]
_ALONE = Links()


def _known_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        hint = did_you_mean(name, available_timezones()) or ' Use a name like "Asia/Shanghai".'
        raise ValueError(f"{name!r} is not a time zone.{hint}") from None
    return name


def _dated(capacity: object) -> object:
    return capacity if isinstance(capacity, dict) else {date.min: capacity}


def _weighted(members: object) -> object:
    if not isinstance(members, list | tuple):
        return members
    if not all(isinstance(name, str) for name in members):
        raise ValueError('should be like ["north", "south"], or { north = 1, town = -1 }')
    if twice := [name for name, count in Counter(members).items() if count > 1]:
        raise ValueError(f"has {twice[0]!r} twice. To count it twice, give it a weight of 2")
    return dict.fromkeys(members, 1.0)


Members = Annotated[dict[str, float], BeforeValidator(_weighted), Field(min_length=1)]
Zone = Annotated[str, AfterValidator(_known_zone)]
Capacity = Annotated[
    dict[date, Annotated[float, Field(gt=0)]], BeforeValidator(_dated), Field(min_length=1)
]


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


class Series(Table):
    """One forecast series. Its kind fills in what is left as None, and may add settings."""

    shapes_models: ClassVar[frozenset[str]] = frozenset({"kind", "resolution"})
    """The settings on which a pool must agree, since its models are shaped by them."""
    shapes_history: ClassVar[frozenset[str]] = frozenset(
        {"kind", "resolution", "timezone", "capacity_mw", "drivers", "inputs", "parts"}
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
    inputs: tuple[str, ...] = ()
    """Other series, [whose forecasts it reads](trading.md#inputs)."""
    members: Members | None = None
    """Required. What it [adds up](trading.md#portfolios): a list of series, or their weights, as
    `{ north = 1, town = -1 }`."""
    weights: Members | None = None
    """Another name for `members`."""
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
    offer: Offer | None = None
    """Asks for [offers](trading.md#offers)."""
    sisters: tuple[str, ...] | None = None
    """[Markets that move with this one](markets.md#auctions)."""
    _links: Links | None = PrivateAttr(None)

    @model_validator(mode="before")
    @classmethod
    def _members_by_either_name(cls, given: Any) -> Any:
        if not (isinstance(given, dict) and "weights" in given):
            return given
        if "members" in given:
            raise ValueError("has both `members` and `weights`. Give one of them")
        return {"members" if name == "weights" else name: value for name, value in given.items()}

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

    def linked(self, links: Links) -> Self:
        """A copy with these ties to other series."""
        copy = self.model_copy()
        copy._links = links
        return copy

    @property
    def links(self) -> Links:
        """How it is tied to other series."""
        return self._links or _ALONE

    @property
    def shares(self) -> dict[str, float]:
        """Each member's weight. Empty for a series that is no portfolio."""
        return self.members or {}

    @property
    def metered(self) -> list["Series"]:
        """Those whose readings make up its own: itself, or its members at any depth."""
        if not self.members:
            return [self]
        named = self.links.named
        return list({one.name: one for n in self.members for one in named[n].metered}.values())

    @property
    def is_advised_later(self) -> bool:
        """Whether its offers or bids read other series' forecasts, and so must wait for them."""
        return self.offer is not None or (
            self.bid is not None and isinstance(self.bid.quantity, str)
        )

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
