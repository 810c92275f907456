"""The messages of the output topics."""

import json
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from hashlib import sha256
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

Occasional = Annotated[float | None, Field(exclude_if=lambda figure: figure is None)]
"""A field that is left out where it does not apply."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@lru_cache(maxsize=4096)
def moment(seconds: int) -> datetime:
    """The UTC time that many seconds after 1970 began."""
    return _EPOCH + timedelta(seconds=int(seconds))


def stamp(seconds: int) -> str:
    """The same time as messages spell it."""
    return moment(seconds).isoformat().replace("+00:00", "Z")


def message_id(*step: str | int | None) -> str:
    """An id that is the same whenever the same step runs."""
    return sha256(json.dumps(step).encode()).hexdigest()[:32]


class Part(BaseModel):
    """Nothing that winnow sends holds NaN or an infinity."""

    model_config = ConfigDict(
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        json_schema_serialization_defaults_required=True,
    )


class Output(Part):
    """What every output message has. A consumer drops repeats by `id`."""

    topic_name: ClassVar[str]

    schema_version: int = 1
    """The version of the message's format. Fields may be added without changing it."""
    id: str
    """Identifies the message. One id always has the same body, so a consumer can drop repeats."""
    series: str | None
    """The series that the input was for, or null if that cannot be told."""
    issued_at: datetime | None
    """When the input's Kafka record was sent, or null for a file."""

    def sealed(self) -> Self:
        """With an id that also depends on all it says. A step may be run again after a restore."""
        return self.model_copy(update={"id": message_id(self.model_dump_json())})


class SeriesOutput(Output):
    """A message about one series."""

    series: str
    """The series' name, which is also the Kafka record's key."""
    issued_at: datetime
    """When the message was due, such as the gate of a forecast. It rests only on what was known
    then."""


class Point(Part):
    """The forecast for one interval."""

    start: datetime
    """When the interval starts."""
    end: datetime
    """When the interval ends."""
    value: float
    """The point forecast: the figure with the least expected loss under the series' `objective`."""
    quantiles: dict[str, float]
    """The forecast's quantiles by their level, such as `"0.1"`."""
    capped: Occasional = None
    """Under an announced curtailment, the part of `value` that the grid will take."""
    buy_min: Occasional = None
    """For an auction, the forecast of the buyers' lowest bid, if its feed has that field."""
    buy_max: Occasional = None
    """For an auction, the forecast of the buyers' highest bid, if its feed has that field."""
    sell_min: Occasional = None
    """For an auction, the forecast of the sellers' lowest offer, if its feed has that field."""
    sell_max: Occasional = None
    """For an auction, the forecast of the sellers' highest offer, if its feed has that field."""


class Peak(Part):
    """The highest point of one local day."""

    day: date
    """The local day."""
    start: datetime
    """When the day's highest interval starts."""
    value: float
    """The forecast for the day's highest interval."""


WarningCode = Literal[
    "implausible_input",
    "missing_input",
    "level_change",
    "large_errors",
    "suspect_readings",
    "calendar_incomplete",
    "feed_silent",
    "ingest_behind",
    "model_failed",
    "member_in_doubt",
    "plan_unused",
]


class ForecastWarning(Part):
    """Why a forecast deserves less trust than usual."""

    code: WarningCode
    """One of the [warnings](guard.md#warnings)."""
    message: str
    """What is wrong, in words for a person."""


class Forecast(SeriesOutput):
    """A forecast of one series, with a point for each interval."""

    topic_name = "forecasts"

    kind: str
    """The series' kind."""
    product: str
    """Which of the series' [products](#products) this is, such as `day_ahead`."""
    revision: int = 0
    """0 at first. It rises by one each time that the forecast is revised, as by `winnow
    reissue`."""
    late: bool
    """Whether the forecast was made over a minute after `issued_at`."""
    unit: str
    """The unit of each value and quantile."""
    model: str
    """The names of the models in the blend, joined by `+`, with the largest weight first."""
    weights: dict[str, float]
    """Each model's share of the blend, by its name."""
    correction: float
    """For a market, what was added to each point because of the last clearing result's error.
    Otherwise 0."""
    fallback: str | None
    """Why the trained models could not make all of this forecast, so that one which needs no
    training did. Null if they could."""
    warnings: list[ForecastWarning] = Field([], exclude_if=lambda warnings: not warnings)
    """Why the forecast deserves less trust than usual."""
    points: list[Point]
    """The forecast for each interval. It is empty for a market with no price in the last 30
    days."""
    peaks: list[Peak] = Field([], exclude_if=lambda peaks: not peaks)
    """For a load, the peak of each whole day."""
    screened_inputs: list[str] = Field([], exclude_if=lambda names: not names)
    """The inputs that were kept by the models that choose their own, strongest first."""
    explanation: dict[str, Any] = Field({}, exclude_if=lambda parts: not parts)
    """For the [planning kinds](planning.md), details of how the forecast came about."""


class CurvePoint(Part):
    """A price, and the chance that a bid at that price fills."""

    price: float
    """The price to bid. A bid equal to the clearing price fills."""
    fill_probability: float
    """The chance that a bid at this price fills."""
    expected_profit: Occasional = None
    """The expected profit of a bid at this price, where `bid.worth` is set."""


class BidPoint(CurvePoint):
    """The bid advice for one interval."""

    start: datetime
    """When the interval starts."""
    correction: float
    """What was added to the price forecast because of the last clearing result's error."""
    quantity: float | None = None
    """The quantity to bid for: `bid.quantity`, or the forecast MWh of the series that it names."""
    curve: list[CurvePoint]
    """Other bids, with chances of filling from 1% to 99%."""
    best: CurvePoint | None = None
    """The bid with the highest expected profit, where `bid.worth` is set."""


class Bids(SeriesOutput):
    """The bid advice that goes with a price forecast."""

    topic_name = "bids"

    forecast_id: str
    """The `id` of the forecast that these bids go with."""
    side: Literal["buy", "sell"]
    """Whether the bids are to buy or to sell, as set in `bid.side`."""
    fallback: str | None
    """The `fallback` of the forecast that these bids go with."""
    warnings: list[ForecastWarning] = Field([], exclude_if=lambda warnings: not warnings)
    """The forecast's warnings, and `missing_input` where the forecast that gives the quantities is
    missing or in doubt."""
    points: list[BidPoint]
    """The advice for each point of the forecast."""


class OfferPoint(Part):
    """The offer for one interval."""

    start: datetime
    """When the interval starts."""
    energy_mwh: float
    """How much energy to sell or buy a day ahead, in MWh."""
    expected_revenue: float | None
    """The expected revenue once the imbalance is settled. A payment is negative. Null where no
    price is known."""
    forecast_mwh: float
    """The forecast's `value` as energy, in MWh. Under curtailment, its `capped`."""


class Offers(SeriesOutput):
    """How much energy to trade a day ahead. One is sent with each day-ahead forecast."""

    topic_name = "offers"

    forecast_id: str
    """The `id` of the forecast that these offers go with."""
    side: Literal["buy", "sell"]
    """Whether the offers are to buy, as for a load, or to sell, as for a plant."""
    edge: bool
    """Whether the offers [trade on a predicted gap](trading.md#offers) between the day-ahead and
    the imbalance price."""
    fallback: str | None
    """The `fallback` of the forecast that these offers go with."""
    warnings: list[ForecastWarning] = Field([], exclude_if=lambda warnings: not warnings)
    """The forecast's warnings, and `missing_input` where recent prices are missing."""
    points: list[OfferPoint]
    """The offer for each point of the forecast."""


class Correction(SeriesOutput):
    """What was learnt from a clearing result. `correction` is added to the next forecast and
    bid."""

    topic_name = "corrections"

    forecast_id: str
    """The `id` of the forecast that the clearing result was compared with."""
    residual: float
    """The mean of the clearing prices minus that forecast, before its own correction."""
    correction: float
    """What will be added to the next forecast, in the series' unit."""
    weights: dict[str, float]
    """Each model's share of the forecast that was compared."""


class Errors(Part):
    """The errors of some points of a forecast."""

    points: int
    """How many points had a reading that [counts](methods.md#scores)."""
    mae: float
    """Mean absolute error."""
    mse: float
    """Mean squared error."""
    rmse: float
    """Root mean squared error."""
    bias: float
    """The mean of forecast minus reading."""
    correlation: float | None
    """The correlation of forecast and reading. Null where either does not vary."""
    r2: float | None
    """R², the share of the readings' variance that was explained. Null where they do not vary."""
    cost: float
    """What the errors [cost](methods.md#scores), in the score's `cost_unit`."""
    revenue: float | None = None
    """What the energy earned at `money.revenue`, minus `cost`. Null without `money`."""


class HorizonScore(Errors):
    """The errors of the points within one range of horizons."""

    from_hours: float
    """Hours from the issue time to the start of the first of these points."""
    to_hours: float
    """Hours from the issue time to the end of the last of these points."""


class GridScore(Part):
    """The grid operator's scores."""

    accuracy: float
    """The mean over local days of 1 − RMSE / capacity."""
    pass_rate: float
    """The share of points whose error is within `grid.tolerance` of capacity."""
    charged_mwh: float
    """The penalty for the shortfall in accuracy, in MWh."""
    charge: float | None
    """The penalty in money. Null without `grid.price` or `money`."""


class OfferScore(Part):
    """What was earned once the imbalance was settled. A payment is negative."""

    revenue: float
    """What the offer earned."""
    forecast_revenue: float
    """What trading the forecast's `value` would have earned."""
    perfect_revenue: float
    """What trading exactly the energy that was produced or used would have earned."""
    best_revenue: float
    """The most that a trader who knew both that energy and the prices could have earned, by trading
    that energy or any amount within the forecast's band."""


class Score(Errors, SeriesOutput):
    """How a forecast did, over those of its points whose outcome is known."""

    topic_name = "scores"

    forecast_id: str
    """The `id` of the forecast that is scored."""
    product: str
    """The forecast's product, or `offer` in the score of the offers that went with it."""
    revision: int = 0
    """The forecast's revision. Reports and metrics count only revision 0."""
    pinball: float
    """The mean pinball loss of the forecast's quantiles."""
    coverage: float
    """The share of readings between the forecast's outermost quantiles. For solar, only daylight
    counts."""
    naive_cost: float
    """What the naive forecast's errors would have cost, with its `value` chosen by the same
    `objective`."""
    cost_unit: str
    """The unit of the costs: `money.currency`, or else MWh for power and the series' own unit for
    the rest."""
    filled: float | None = None
    """The share of the forecast's bids that filled. Null without `bid`."""
    profit: float | None = None
    """The profit of the forecast's bids, where `bid.worth` is set."""
    regret: float | None = None
    """How much more a bidder who knew the clearing prices would have earned than the advised bids,
    where `bid.worth` is set."""
    best_regret: float | None = None
    """How much more a bidder who knew the clearing prices would have earned than the `best` bids,
    where `bid.worth` is set."""
    offer: OfferScore | None = Field(None, exclude_if=lambda score: score is None)
    """What the offers earned, where `product` is `offer`."""
    grid: GridScore | None
    """The grid operator's scores, where the series has `grid`."""
    horizons: list[HorizonScore]
    """The errors again, for each range of horizons."""


class DayValue(Part):
    """The loss that one local day saves when it is trained on."""

    start: datetime
    """When the local day starts."""
    value: float | None
    """The loss that training on this day saves over a year. Higher is better. Null for a day that
    was not valued."""
    error: float | None
    """The standard error of `value`, from sampling."""
    kept: bool
    """Whether the models are trained on this day."""
    reason: str | None
    """[Why the day is not kept](value.md#how-many-days-are-kept): `low_value`, `max_days`,
    `dropped`, `quality`, `no_inputs` or `too_old`."""
    cause: str | None = None
    """[The likely cause](value.md#how-days-are-valued) of a low value: `output_cut`, `noisy`,
    `clock_shifted` or `unlike_the_rest`."""


class InputValue(Part):
    """What one input, or one source of inputs, is worth."""

    name: str
    """The name of the input or source."""
    value: float
    """Its Shapley value: its fair share of the loss that all the inputs save over a year."""
    error: float
    """The standard error of `value`, from sampling."""
    without: float
    """How much a year's loss grows if only this input or source is removed."""


class FeatureValue(InputValue):
    """What one input is worth, and whether the models still read it."""

    kept: bool
    """Whether the models still read this input."""


class Valuation(SeriesOutput):
    """What each training day is worth, and which are kept."""

    topic_name = "valuations"

    unit: str
    """The unit of the values: `money.currency`, or else MWh."""
    samples: list[DayValue]
    """The value of each training day, oldest first."""
    features: list[FeatureValue]
    """The value of each input."""
    sources: list[InputValue]
    """The value of each source, which is one feed of inputs."""
    saving: float | None
    """The share of the loss on held-out days that pruning saved. Null where nothing was pruned."""


class Alert(SeriesOutput):
    """A problem with a series that has begun or ended."""

    topic_name = "alerts"

    code: str
    """One of the [alerts of a series](monitoring.md#alerts-of-a-series)."""
    severity: Literal["warning", "critical"]
    """`critical` for `step_failed`, `feed_silent`, `topic_missing` and `topic_denied`, which put
    forecasts at risk."""
    state: Literal["firing", "resolved"]
    """`firing` when the problem begins, and `resolved` when it ends. Each is sent once."""
    message: str
    """What is wrong, in words for a person."""


class DeadLetter(Output):
    """An input that winnow refused: a message, an item of an array, or a line of a file."""

    topic_name = "dead-letters"

    topic: str
    """The topic that the input was sent to."""
    where: str
    """Where the input was: its Kafka offset or its line in a file, and its place in an array."""
    reason: str
    """Why the input was refused."""
    raw: str | None
    """The refused input, as text."""
    value_base64: str | None = Field(None, exclude_if=lambda text: text is None)
    """The exact bytes of the record's value, for a `[[streams]]` record that has a key or a schema
    id."""
    key_base64: str | None = Field(None, exclude_if=lambda text: text is None)
    """The exact bytes of that record's key."""


OUTPUTS: dict[str, type[Output]] = {
    message.topic_name: message
    for message in (Forecast, Bids, Offers, Correction, Score, Valuation, Alert, DeadLetter)
}
