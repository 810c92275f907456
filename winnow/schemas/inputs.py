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
    """When this fact became known. By default winnow [works that out](#when-a-fact-was-known)."""


class Reading(Input):
    """A figure about one interval of a series."""

    series: Name
    """The series' name in the settings."""
    start: Moment
    """When the interval starts. For an auction, when bidding closes."""


class Generation(Reading):
    """A wind farm's or a solar plant's mean output over an interval."""

    power_mw: Number
    """The mean output over the interval, in MW."""
    part: Name | None = None
    """The name of the turbine or inverter, where the series has `parts`."""
    curtailed: bool = False
    """Whether the grid curtailed output in this interval."""
    wind_speed: Number | None = None
    """The measured wind speed, in m/s. It is used only to find faulty readings."""


class Availability(Reading):
    """How much of a farm can run, or may run, from `start` up to `end`. Past or planned."""

    end: Moment
    """When the restriction ends, at most two years after `start`."""
    available_mw: Annotated[Number, Field(ge=0)]
    """The capacity that can run or, under curtailment, the most that the grid will take, in MW."""
    reason: Literal["maintenance", "outage", "curtailment"]
    """Why output is restricted. Maintenance and outages scale the forecast down. Curtailment leaves
    `value` as it is, and adds `capped`."""


class Load(Reading):
    """Mean demand over an interval."""

    power_mw: Number
    """The mean demand over the interval, in MW."""


class Market(Reading):
    """A clearing result or, without a price, the announcement of a round."""

    price: Number | None = None
    """The clearing price. A message without it announces a round, and erases no earlier price."""
    offered: Number | None = None
    """The quantity for sale."""
    demanded: Number | None = None
    """The quantity bid for."""
    cleared: Number | None = None
    """The quantity traded."""
    buy_min: Number | None = None
    """The buyers' lowest bid."""
    buy_max: Number | None = None
    """The buyers' highest bid."""
    sell_min: Number | None = None
    """The sellers' lowest offer."""
    sell_max: Number | None = None
    """The sellers' highest offer."""


class Consumption(Reading):
    """A month's energy."""

    energy_mwh: Number
    """The month's total energy, in MWh."""


class Investment(Reading):
    """A year's spending."""

    amount: Number
    """The year's spending, in the series' `unit`."""


class Driver(Input):
    """Weather for an instant, or indicators for the period that starts then."""

    source: Name
    """The feed's name. A series reads the sources in its `drivers`, by default the one with its own
    name."""
    issued_at: Moment
    """When the weather run or the indicator was issued."""
    time: Moment
    """The instant that the weather is for, or the start of the indicator's period."""
    values: dict[Name, Number] = Field(min_length=1)
    """The values by name, such as `{"wind_speed_100m": 7.9}`."""


class Withdrawal(Input):
    """Takes back what has been sent about some times, or a whole weather run."""

    withdraw: Literal[True]
    """Marks the message as a withdrawal."""
    series: Name | None = None
    """The series whose readings or availability notices are withdrawn."""
    source: Name | None = None
    """The source whose weather or indicators are withdrawn."""
    start: Moment | None = None
    """The first `start` or `time` that is withdrawn. Without `end`, it is the only one."""
    end: Moment | None = None
    """The first `start` or `time` that is kept again."""
    issued_at: Moment | None = None
    """Withdraws only from the source's run with this issue time. Without `start`, that whole run
    goes."""
    part: Name | None = None
    """Withdraws only this turbine's or inverter's readings."""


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
