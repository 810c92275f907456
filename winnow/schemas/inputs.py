"""The messages of the input topics. Fields that winnow does not know are ignored."""

from datetime import datetime
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, PlainValidator

from winnow.schemas.durations import YEAR

InputTopic = Literal[
    "generation",
    "availability",
    "load",
    "market",
    "consumption",
    "investment",
    "weather",
    "indicators",
]
INPUT_TOPICS: tuple[InputTopic, ...] = get_args(InputTopic)
DRIVER_TOPICS: tuple[InputTopic, ...] = ("weather", "indicators")
LONGEST_RESTRICTION = 2 * YEAR


def _iso_8601(text: object) -> datetime:
    if isinstance(text, datetime):
        return text
    try:
        return datetime.fromisoformat(text)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise ValueError(f"should be an ISO 8601 time, not {repr(text)[:60]}") from None


Moment = Annotated[datetime, PlainValidator(_iso_8601, json_schema_input_type=str)]
# Strict, because the lax reading would take `true` for 1 MW.
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00]*$")]


class Input(BaseModel):
    """Any input message may say when it became known."""

    model_config = ConfigDict(coerce_numbers_to_str=True, use_attribute_docstrings=True)

    available_at: Moment | None = None
    """When it became known. By default that is [worked out](#when-a-fact-was-known)."""


class Reading(Input):
    """A figure about one interval of a series."""

    series: Name
    """Its name in the settings."""
    start: Moment
    """When the interval starts, or an auction's bidding closes."""


class Generation(Reading):
    """A wind farm's or a solar plant's mean output over an interval."""

    power_mw: Number
    """The mean output."""
    part: Name | None = None
    """The turbine or inverter, where the series has `parts`."""
    curtailed: bool = False
    """Whether the grid held it back."""
    wind_speed: Number | None = None
    """As measured, in m/s."""


class Availability(Reading):
    """How much of a farm can run, or may run, from `start` up to `end`. Past or planned."""

    end: Moment
    """At most two years after `start`."""
    available_mw: Annotated[Number, Field(ge=0)]
    """What can run, or may."""
    reason: Literal["maintenance", "outage", "curtailment"]
    """Curtailment adds `capped` to a forecast. The others scale it."""


class Load(Reading):
    """Mean demand over an interval."""

    power_mw: Number
    """The mean demand."""


class Market(Reading):
    """A clearing result or, without a price, the announcement of a round."""

    price: Number | None = None
    """Without it, the message announces a round and erases nothing."""
    offered: Number | None = None
    """The quantity for sale."""
    demanded: Number | None = None
    """The quantity bid for."""
    cleared: Number | None = None
    """The quantity traded."""
    buy_min: Number | None = None
    """The buyers' lowest bid."""
    buy_max: Number | None = None
    """Their highest."""
    sell_min: Number | None = None
    """The sellers' lowest offer."""
    sell_max: Number | None = None
    """Their highest."""


class Consumption(Reading):
    """A month's energy."""

    energy_mwh: Number
    """The month's total."""


class Investment(Reading):
    """A year's spending."""

    amount: Number
    """In the series' `unit`."""


class Driver(Input):
    """Weather for an instant, or indicators for the period that starts then."""

    source: Name
    """A name among some series' `drivers`."""
    issued_at: Moment
    """When the run or the figure came out."""
    time: Moment
    """The instant of weather, or the start of an indicator's period."""
    values: dict[Name, Number] = Field(min_length=1)
    """Names to numbers."""


class Withdrawal(Input):
    """Takes back what has been sent about some times, or all of a run."""

    withdraw: Literal[True]
    """It marks the message as a withdrawal."""
    series: Name | None = None
    """Whose readings or notices."""
    source: Name | None = None
    """Whose weather or indicators."""
    start: Moment | None = None
    """The first `start` or `time` that goes. Without `end`, it is the only one."""
    end: Moment | None = None
    """The first that stays."""
    issued_at: Moment | None = None
    """Only this run of a source. Without `start`, all of it."""
    part: Name | None = None
    """Only this turbine's readings."""


MESSAGES: dict[str, type[Reading | Driver]] = {
    "generation": Generation,
    "availability": Availability,
    "load": Load,
    "market": Market,
    "consumption": Consumption,
    "investment": Investment,
    "weather": Driver,
    "indicators": Driver,
}
