"""The messages of the output topics."""

import json
from datetime import UTC, date, datetime, timedelta
from hashlib import sha256
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

Occasional = Annotated[float | None, Field(exclude_if=lambda figure: figure is None)]
"""A field that is left out where it does not apply."""

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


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

    model_config = ConfigDict(allow_inf_nan=False)


class Output(Part):
    """What every output message has. A consumer drops repeats by `id`."""

    topic_name: ClassVar[str]

    schema_version: int = 1
    id: str
    series: str | None
    issued_at: datetime | None


class SeriesOutput(Output):
    """A message of one series' step. `issued_at` is when that step fell due."""

    series: str
    issued_at: datetime


class Point(Part):
    """The forecast for one interval."""

    start: datetime
    end: datetime
    value: float
    quantiles: dict[str, float]
    capped: Occasional = None
    """Under an announced curtailment, the part of `value` that the grid will take."""
    buy_min: Occasional = None
    buy_max: Occasional = None
    sell_min: Occasional = None
    sell_max: Occasional = None


class Peak(Part):
    """The highest point of one local day."""

    day: date
    start: datetime
    value: float


class Forecast(SeriesOutput):
    """One product of one series."""

    topic_name = "forecasts"

    kind: str
    product: str
    revision: int = 0
    late: bool
    unit: str
    model: str
    weights: dict[str, float]
    correction: float
    fallback: str | None
    points: list[Point]
    peaks: list[Peak] = Field([], exclude_if=lambda peaks: not peaks)
    screened_inputs: list[str] = Field([], exclude_if=lambda names: not names)
    explanation: dict[str, Any] = Field({}, exclude_if=lambda parts: not parts)


class CurvePoint(Part):
    """A price, and the chance that a bid at that price fills."""

    price: float
    fill_probability: float
    expected_profit: Occasional = None


class BidPoint(CurvePoint):
    """The advice for one interval."""

    start: datetime
    correction: float
    quantity: float | None = None
    curve: list[CurvePoint]
    best: CurvePoint | None = None
    """The bid with the most expected profit, where `worth` is set."""


class Bids(SeriesOutput):
    """The advice that goes with a forecast."""

    topic_name = "bids"

    forecast_id: str
    side: Literal["buy", "sell"]
    fallback: str | None
    points: list[BidPoint]


class Correction(SeriesOutput):
    """What a clearing result taught. `correction` is added to the next forecast and bid."""

    topic_name = "corrections"

    forecast_id: str
    residual: float
    correction: float
    weights: dict[str, float]


class Errors(Part):
    """Over some points. Correlation and R² are null where the readings do not vary."""

    points: int
    mae: float
    mse: float
    rmse: float
    bias: float
    correlation: float | None
    r2: float | None
    cost: float
    revenue: float | None = None


class HorizonScore(Errors):
    """The points that lay this far after the issue time."""

    from_hours: float
    to_hours: float


class GridScore(Part):
    """The grid operator's scores."""

    accuracy: float
    pass_rate: float
    charged_mwh: float
    charge: float | None


class Score(Errors, SeriesOutput):
    """How a forecast did, over those of its points that have a sound reading."""

    topic_name = "scores"

    forecast_id: str
    product: str
    revision: int = 0
    pinball: float
    coverage: float
    naive_cost: float
    cost_unit: str
    filled: float | None = None
    profit: float | None = None
    regret: float | None = None
    best_regret: float | None = None
    grid: GridScore | None
    horizons: list[HorizonScore]


class DayValue(Part):
    """The loss that one local day saves when it is trained on."""

    start: datetime
    value: float
    error: float
    kept: bool
    reason: str | None
    """Why it is not kept: low_value, max_days, dropped, quality, no_inputs or too_old."""


class InputValue(Part):
    """An input's or a source's share of the loss that is saved, and the loss without it alone."""

    name: str
    value: float
    error: float
    without: float


class FeatureValue(InputValue):
    """The same, and whether the models still read it."""

    kept: bool


class Valuation(SeriesOutput):
    """What each training day is worth, and which are kept."""

    topic_name = "valuations"

    unit: str
    samples: list[DayValue]
    features: list[FeatureValue]
    sources: list[InputValue]
    saving: float | None


class Alert(SeriesOutput):
    """A condition that began or ended."""

    topic_name = "alerts"

    code: str
    severity: Literal["warning", "critical"]
    state: Literal["firing", "resolved"]
    message: str


class DeadLetter(Output):
    """A message, an item of an array or a line of a file that could not be taken."""

    topic_name = "dead-letters"

    topic: str
    where: str
    reason: str
    raw: str | None


OUTPUTS: dict[str, type[Output]] = {
    message.topic_name: message
    for message in (Forecast, Bids, Correction, Score, Valuation, Alert, DeadLetter)
}
