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
    """The currency's name, such as `EUR`. It is only a label."""
    revenue: float = 0
    """What each MWh produced earns."""
    over: float = Field(gt=0)
    """The cost of each MWh that the forecast was too high."""
    under: float = Field(gt=0)
    """The cost of each MWh that the forecast was too low."""


class GridRules(Table):
    """How the grid operator scores and charges a farm's forecasts."""

    accuracy: Probability = 0.85
    """The daily accuracy, 1 − RMSE / capacity, that a day-ahead forecast must reach."""
    intraday_accuracy: Probability = 0.9
    """The accuracy that an intraday forecast must reach."""
    tolerance: Probability = 0.25
    """A point passes if its error is within this share of capacity."""
    hours: float = Field(1, ge=0)
    """A day's penalty in MWh is its shortfall in accuracy × capacity × this many hours."""
    price: float | None = Field(None, ge=0)
    """The price of each MWh of penalty. By default `money.revenue`."""


class Retention(Table):
    """Whether, and how often, training days are valued and pruned."""

    enabled: bool = True
    """Whether training days are valued and pruned."""
    every: Duration = Field("7d", validate_default=True)
    """How often the days are valued again, in whole days."""
    max_days: int = Field(730, ge=60)
    """The most days that are trained on."""
    pin: tuple[date, ...] = ()
    """Dates that are always trained on."""
    drop: tuple[date, ...] = ()
    """Dates that are never trained on."""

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
    """What the series is: one of [the kinds](#kinds)."""
    timezone: Zone
    """The time zone of its days and its gate, such as `Asia/Shanghai`."""
    description: str | None = None
    """Free text that the report shows."""
    resolution: Resolution | None = None
    """The length of a forecast interval. Each [kind](#kinds) takes only some."""
    capacity_mw: Capacity | None = None
    """Required. The installed capacity in MW. If it has changed, give each figure's first date: `{
    2021-01-01 = 150, 2022-03-01 = 200 }`."""
    parts: int | None = Field(None, ge=1)
    """How many turbines or inverters send their own readings, each named in `part`."""
    latitude: float | None = Field(None, ge=-90, le=90)
    """Degrees north. With `longitude`, it is the place for which [weather](weather.md) is
    fetched."""
    longitude: float | None = Field(None, ge=-180, le=180)
    """Degrees east, so negative in the Americas."""
    gate: Clock = Field("09:00", validate_default=True)
    """The local time each day at which the day-ahead forecast is issued."""
    days_ahead: int = Field(1, ge=1, le=10)
    """How many days the day-ahead forecast covers, from the day after the gate. Up to 10."""
    weeks_ahead: int = Field(0, ge=0, le=53)
    """How many weeks ahead the load is [forecast from its climate](load.md), after `days_ahead`. Up
    to 53, and 0 turns it off."""
    intraday_hours: int = Field(4, ge=0, le=24)
    """How many hours the intraday forecast covers. Up to 24, and 0 turns it off, which saves most
    of a replay's time."""
    drivers: tuple[str, ...] | None = None
    """The sources of weather and indicators that it reads. By default, the source with the series'
    own name. That is the main source if it is listed, and otherwise the first is."""
    inputs: tuple[str, ...] = ()
    """Other series [whose forecasts its models read](trading.md#inputs)."""
    members: Members | None = None
    """Required. The series that the portfolio [adds up](trading.md#portfolios): a list of names, or
    weights such as `{ north = 1, town = -1 }`."""
    weights: Members | None = None
    """Another name for `members`."""
    quantiles: tuple[Probability, ...] = Field((0.1, 0.5, 0.9), min_length=1)
    """The quantile levels that each point of a forecast gives."""
    objective: Objective | None = None
    """The loss that a forecast's `value` minimises. Each [kind](#kinds) has its default."""
    retention: Retention = Retention()
    """How training days are [valued and pruned](value.md). See [`retention`](#retention)."""
    models: tuple[str, ...] | None = Field(None, min_length=1)
    """The [models](methods.md#models) that compete for weight in the blend, which may include [your
    own](models.md). `default` stands for the kind's usual ones."""
    calendar: str | None = None
    """The country or region whose weekends and holidays apply, such as `CN` or `AU-VIC`."""
    holidays: tuple[date, ...] = ()
    """Dates that are days off, beyond those in `calendar`."""
    workdays: tuple[date, ...] = ()
    """Dates that are worked although `calendar` has them off, such as make-up workdays."""
    pool: str | None = None
    """A name for a group of series. Those with the same `pool` train one set of models together."""
    money: Money | None = None
    """What energy earns and what errors cost. See [`money`](#money). Without it, costs are in
    MWh."""
    grid: GridRules | None = None
    """Turns on the grid operator's [scores](methods.md#scores). See [`grid`](#grid)."""
    unit: str | None = None
    """The unit of the series' values, such as `EUR/MWh`. Nothing is converted to it."""
    published: Publication | None = None
    """When a reading becomes known, if its message does not say: `D-1 10:30` for a time on the day
    before, or `+20d` for a delay after its period ends."""
    limits: tuple[float, float] | None = None
    """The market's lowest and highest price, such as `[-500, 4000]`."""
    bid: Bid | None = None
    """Turns on [bid advice](markets.md#bid-advice). See [`bid`](#bid)."""
    offer: Offer | None = None
    """Turns on day-ahead [offers](trading.md#offers). See [`offer`](#offer)."""
    sisters: tuple[str, ...] | None = None
    """Other [auctions whose prices move with this one's](markets.md#auctions). By default, up to 12
    with the same `unit` and `pool`."""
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
