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


Moment = Annotated[datetime, PlainValidator(_iso_8601, json_schema_input_type=datetime)]
# Strict, because the lax reading would take `true` for 1 MW.
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00]*$")]


class Input(BaseModel):
    """Any input message may say when it became known."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    available_at: Moment | None = None


class Reading(Input):
    """A figure about one interval of a series."""

    series: Name
    start: Moment


class Generation(Reading):
    """A wind farm's mean output over an interval."""

    power_mw: Number
    part: Name | None = None
    curtailed: bool = False
    wind_speed: Number | None = None


class Availability(Reading):
    """How much of a farm can run, or may run, from `start` up to `end`. Past or planned."""

    end: Moment
    available_mw: Annotated[Number, Field(ge=0)]
    reason: Literal["maintenance", "outage", "curtailment"]


class Load(Reading):
    """Mean demand over an interval."""

    power_mw: Number


class Market(Reading):
    """A clearing result or, without a price, the announcement of a round."""

    price: Number | None = None
    offered: Number | None = None
    demanded: Number | None = None
    cleared: Number | None = None
    buy_min: Number | None = None
    buy_max: Number | None = None
    sell_min: Number | None = None
    sell_max: Number | None = None


class Consumption(Reading):
    """A month's energy."""

    energy_mwh: Number


class Investment(Reading):
    """A year's spending."""

    amount: Number


class Driver(Input):
    """Weather for an instant, or indicators for the period that starts then."""

    source: Name
    issued_at: Moment
    time: Moment
    values: dict[Name, Number] = Field(min_length=1)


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
