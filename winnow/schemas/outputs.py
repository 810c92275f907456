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
    """Fields may be added without changing it."""
    id: str
    """One id always has one body, so a repeat can be dropped."""
    series: str | None
    """The series, where one can be told."""
    issued_at: datetime | None
    """When its Kafka record was sent."""

    def sealed(self) -> Self:
        """With an id that also depends on all it says. A step may be run again after a restore."""
        return self.model_copy(update={"id": message_id(self.model_dump_json())})


class SeriesOutput(Output):
    """A message of one series' step. `issued_at` is when that step fell due."""

    series: str
    """Also the record's key."""
    issued_at: datetime
    """When its step fell due."""


class Point(Part):
    """The forecast for one interval."""

    start: datetime
    """When the interval starts."""
    end: datetime
    """When it ends."""
    value: float
    """The figure with the least expected loss, by the series' `objective`."""
    quantiles: dict[str, float]
    """By level, such as `0.1`."""
    capped: Occasional = None
    """Under an announced curtailment, the part of `value` that the grid will take."""
    buy_min: Occasional = None
    """An auction's lowest bid, where its feed has that."""
    buy_max: Occasional = None
    """Its highest."""
    sell_min: Occasional = None
    """Its lowest offer."""
    sell_max: Occasional = None
    """Its highest."""


class Peak(Part):
    """The highest point of one local day."""

    day: date
    """The local day."""
    start: datetime
    """When its highest interval starts."""
    value: float
    """That interval's forecast."""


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
    """For a person."""


class Forecast(SeriesOutput):
    """One product of one series."""

    topic_name = "forecasts"

    kind: str
    """The series' kind."""
    product: str
    """One of the [products](#products)."""
    revision: int = 0
    """0, and one more for each `winnow reissue`."""
    late: bool
    """Whether it was made over a minute after `issued_at`."""
    unit: str
    """Of each value and quantile."""
    model: str
    """The models with weight, the heaviest first."""
    weights: dict[str, float]
    """Each model's share of the blend."""
    correction: float
    """What the last clearing result added to each point."""
    fallback: str | None
    """Null, or why the naive forecast stood in."""
    warnings: list[ForecastWarning] = Field([], exclude_if=lambda warnings: not warnings)
    """Why it deserves less trust than usual."""
    points: list[Point]
    """Empty for a market with no price in the last 30 days."""
    peaks: list[Peak] = Field([], exclude_if=lambda peaks: not peaks)
    """For load, one for each whole day."""
    screened_inputs: list[str] = Field([], exclude_if=lambda names: not names)
    """The inputs that a model chose, strongest first."""
    explanation: dict[str, Any] = Field({}, exclude_if=lambda parts: not parts)
    """For the [planning kinds](planning.md)."""


class CurvePoint(Part):
    """A price, and the chance that a bid at that price fills."""

    price: float
    """A bid. One equal to the clearing price fills."""
    fill_probability: float
    """The chance that it fills."""
    expected_profit: Occasional = None
    """Where `bid.worth` is set."""


class BidPoint(CurvePoint):
    """The advice for one interval."""

    start: datetime
    """When the interval starts."""
    correction: float
    """What the last clearing result added."""
    quantity: float | None = None
    """From the settings, or the MWh of the series that they name."""
    curve: list[CurvePoint]
    """Bids that fill from 1% to 99% of the time."""
    best: CurvePoint | None = None
    """The bid with the most expected profit, where `worth` is set."""


class Bids(SeriesOutput):
    """The advice that goes with a forecast."""

    topic_name = "bids"

    forecast_id: str
    """The forecast that it goes with."""
    side: Literal["buy", "sell"]
    """From the settings."""
    fallback: str | None
    """As in that forecast."""
    warnings: list[ForecastWarning] = Field([], exclude_if=lambda warnings: not warnings)
    """The same."""
    points: list[BidPoint]
    """One for each of its points."""


class OfferPoint(Part):
    """The advice for one interval."""

    start: datetime
    """When the interval starts."""
    energy_mwh: float
    """How much to sell or buy a day ahead."""
    expected_revenue: float | None
    """With the imbalance settled. A payment is negative. Null where no price is known."""
    forecast_mwh: float
    """The forecast's own `value`, or else `capped`, as energy."""


class Offers(SeriesOutput):
    """How much to trade, with each day-ahead forecast."""

    topic_name = "offers"

    forecast_id: str
    """The forecast that it goes with."""
    side: Literal["buy", "sell"]
    """A load buys, and a plant sells."""
    edge: bool
    """Whether the prices have shown a gap that can be foreseen."""
    fallback: str | None
    """As in that forecast."""
    warnings: list[ForecastWarning] = Field([], exclude_if=lambda warnings: not warnings)
    """That forecast's, and `missing_input` where prices are lacking."""
    points: list[OfferPoint]
    """One for each of its points."""


class Correction(SeriesOutput):
    """What a clearing result taught. `correction` is added to the next forecast and bid."""

    topic_name = "corrections"

    forecast_id: str
    """The forecast that the result was set against."""
    residual: float
    """The mean result, less the uncorrected forecast."""
    correction: float
    """What will be added."""
    weights: dict[str, float]
    """Each model's share of that forecast."""


class Errors(Part):
    """Over some points."""

    points: int
    """How many had a reading that [counts](methods.md#scores)."""
    mae: float
    """Mean absolute error."""
    mse: float
    """Mean squared error."""
    rmse: float
    """Its root."""
    bias: float
    """The mean of forecast less reading."""
    correlation: float | None
    """Null where the readings do not vary."""
    r2: float | None
    """The same."""
    cost: float
    """What the errors [cost](methods.md#scores)."""
    revenue: float | None = None
    """Net of `cost`, where `money` is set."""


class HorizonScore(Errors):
    """The points that lay this far after the issue time."""

    from_hours: float
    """From the issue time to the first point's start."""
    to_hours: float
    """To the last point's end."""


class GridScore(Part):
    """The grid operator's scores."""

    accuracy: float
    """The mean over local days of 1 − RMSE / capacity."""
    pass_rate: float
    """The share of points within `tolerance`."""
    charged_mwh: float
    """What the shortfall in accuracy is charged as."""
    charge: float | None
    """The same in money, where there is a price."""


class OfferScore(Part):
    """What was earned once the imbalance was settled. A payment is negative."""

    revenue: float
    """By the offer."""
    forecast_revenue: float
    """By trading the forecast's `value` instead."""
    perfect_revenue: float
    """By trading exactly what was then made or used."""
    best_revenue: float
    """By also knowing the prices, and trading that or anything within the forecast's band."""


class Score(Errors, SeriesOutput):
    """How a forecast did, over those of its points whose outcome is known."""

    topic_name = "scores"

    forecast_id: str
    """The forecast that is scored."""
    product: str
    """Its product, or `offer` for a score of the offer that went with it."""
    revision: int = 0
    """Its revision. Reports and metrics count only 0."""
    pinball: float
    """The mean over its quantiles."""
    coverage: float
    """The share of readings between its outermost quantiles. For solar, of those by daylight."""
    naive_cost: float
    """What the naive forecast's errors would have cost, aimed by the same `objective`."""
    cost_unit: str
    """The currency, or else the unit of a loss."""
    filled: float | None = None
    """The share of its bids that filled."""
    profit: float | None = None
    """Of those bids, where `bid.worth` is set."""
    regret: float | None = None
    """What knowing the clearing prices would have added."""
    best_regret: float | None = None
    """The same for the `best` bids."""
    offer: OfferScore | None = Field(None, exclude_if=lambda score: score is None)
    """In a score of an offer."""
    grid: GridScore | None
    """Where the series has `grid`."""
    horizons: list[HorizonScore]
    """The same errors for each band of horizons."""


class DayValue(Part):
    """The loss that one local day saves when it is trained on."""

    start: datetime
    """When the local day starts."""
    value: float | None
    """The loss that it saves in a year. Higher is better. Null for a day that was not valued."""
    error: float | None
    """The standard error from sampling."""
    kept: bool
    """Whether it is trained on."""
    reason: str | None
    """Why it is not kept: low_value, max_days, dropped, quality, no_inputs or too_old."""
    cause: str | None = None
    """Why its value is low: output_cut, noisy, clock_shifted or unlike_the_rest."""


class InputValue(Part):
    """An input's or a source's share of the loss that is saved, and the loss without it alone."""

    name: str
    """The input or source."""
    value: float
    """Its fair share of the loss that is saved in a year."""
    error: float
    """The standard error from sampling."""
    without: float
    """What the loss grows by if it alone goes."""


class FeatureValue(InputValue):
    """The same, and whether the models still read it."""

    kept: bool
    """Whether the models still read it."""


class Valuation(SeriesOutput):
    """What each training day is worth, and which are kept."""

    topic_name = "valuations"

    unit: str
    """The currency, or else MWh."""
    samples: list[DayValue]
    """The days, oldest first."""
    features: list[FeatureValue]
    """The inputs."""
    sources: list[InputValue]
    """The feeds that they come from."""
    saving: float | None
    """The share of held-out loss that this pruning saved."""


class Alert(SeriesOutput):
    """A condition that began or ended."""

    topic_name = "alerts"

    code: str
    """One of the [alerts of a series](monitoring.md#alerts-of-a-series)."""
    severity: Literal["warning", "critical"]
    """Critical where forecasts are at stake."""
    state: Literal["firing", "resolved"]
    """Each is sent once."""
    message: str
    """For a person."""


class DeadLetter(Output):
    """A message, an item of an array or a line of a file that could not be taken."""

    topic_name = "dead-letters"

    topic: str
    """Where it was sent."""
    where: str
    """Its offset or line, and its item."""
    reason: str
    """Why it was refused."""
    raw: str | None
    """What it said."""
    value_base64: str | None = Field(None, exclude_if=lambda text: text is None)
    """The very bytes of a `[[streams]]` record that has a key or a schema's id."""
    key_base64: str | None = Field(None, exclude_if=lambda text: text is None)
    """Those of its key."""


OUTPUTS: dict[str, type[Output]] = {
    message.topic_name: message
    for message in (Forecast, Bids, Offers, Correction, Score, Valuation, Alert, DeadLetter)
}
