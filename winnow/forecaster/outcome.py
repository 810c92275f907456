"""What a piece of work changes. Its caller keeps that: in the store, or in memory."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from winnow.forecaster.state import Key, Value
from winnow.forecaster.state.values import Array
from winnow.schemas.outputs import Output

OFFER = "offer"
"""In place of a product's name, for an offer that waits to be settled, and for its score."""


class OpenForecast(NamedTuple):
    """A forecast, or an offer, that waits for its truth."""

    id: str
    series: str
    product: str
    issued_at: int
    first_start: int
    last_start: int

    @classmethod
    def of(cls, message_id: str, series: str, product: str, sent: "SentFigures") -> "OpenForecast":
        """With the times of its figures, which have at least one row."""
        times = int(sent.issued[0]), int(sent.start[0]), int(sent.start[-1])
        return cls(message_id, series, product, *times)


class SentFigures(Value):
    """What settling a forecast needs. An array has a row for each of its n points."""

    models: list[str]
    """The candidates, in the order of `quantiles`."""
    levels: tuple[float, ...]
    correction: float
    revision: int

    issued: Array
    start: Array
    end: Array
    day: Array
    lead: Array
    scale: Array
    value: Array
    """As it was sent, in the series' unit. So are `sent`, `naive`, `bid` and `best`."""
    sent: Array
    """The quantiles, (n, len(levels))."""
    naive: Array
    """What `value` would have been by the naive model alone."""
    quantiles: Array
    """Each model's, (models, n, len(LEVELS)), in multiples of the scale."""
    blend: Array
    """Their blend before calibration, (n, len(LEVELS))."""
    fallback: Array
    """Whether a row says nothing of how the models usually do."""
    mixed: Array | None = None
    """Where there were outside forecasts: the own one and those, (3, n, len(LEVELS))."""
    mix: Array | None = None
    """Their mix before calibration, (n, len(LEVELS))."""
    bid: Array | None = None
    best: Array | None = None
    quantity: Array | None = None
    """Each bid's, where a forecast gave it."""
    certain: Array | None = None
    """For a portfolio, the rows about which there was no doubt, as at night."""
    members: dict[str, float] | None = None
    """For a portfolio and its offers, each member's weight at the time."""
    centres: Array | None = None
    """Each member's median, (members, n)."""
    spreads: Array | None = None
    """The standard deviation that its band stood for, or 0 where that teaches nothing."""
    forecast_id: str | None = None
    """For an offer, its forecast. `bid` is then what was offered, in MW."""


@dataclass
class Outcome:
    """All that one step changes."""

    messages: list[Output] = field(default_factory=list)
    state: dict[Key, Value] = field(default_factory=dict)
    opened: dict[OpenForecast, SentFigures] = field(default_factory=dict)
    closed: list[str] = field(default_factory=list)
    """The ids of the forecasts that are settled. One that is `opened` too gets new figures."""
    conditions: dict[tuple[str, str], str | None] = field(default_factory=dict)
    """By series and alert code: what is wrong, or None where the step found nothing wrong."""


@dataclass(frozen=True)
class Job:
    """Heavy work: calls that may go to other processes, and what to make of their results."""

    calls: list[Callable[[], Any]]
    finish: Callable[[list[Any]], Outcome]
