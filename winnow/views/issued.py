"""The recent forecasts of one product, as arrays."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from winnow.schemas.outputs import BidPoint, Bids, DayValue, Forecast, OfferPoint, Offers, Point
from winnow.timeline.arrays import Floats, Ints

M = TypeVar("M", Forecast, Bids, Offers)


def recent(newest_first: Iterable[M], points: int) -> list[M]:
    """The newest messages that hold about so many points together, oldest first."""
    taken: list[M] = []
    for message in newest_first:
        points -= len(message.points) or 1
        taken += [message] if message.points else []
        if points <= 0:
            break
    return taken[::-1]


def starts_of(points: Iterable[Point | BidPoint | OfferPoint | DayValue]) -> Ints:
    """In seconds, (n,)."""
    return np.array([int(point.start.timestamp()) for point in points], np.int64)


def values_of(points: Iterable[Point]) -> Floats:
    """Each one's `value`, (n,)."""
    return np.array([point.value for point in points])


def quantiles_of(points: Sequence[Point]) -> dict[float, Floats]:
    """By the levels of the last point, (n,) each. They are NaN in a point that had others."""
    return {
        float(level): np.array([point.quantiles.get(level, np.nan) for point in points])
        for level in points[-1].quantiles
    }


def last_of_each(starts: Ints) -> Ints:
    """The row of each interval's newest figure, in order of time."""
    return len(starts) - 1 - np.unique(starts[::-1], return_index=True)[1]


@dataclass(frozen=True)
class Issued:
    """One row for each point of each forecast, oldest forecast first."""

    product: str
    forecasts: list[Forecast]
    issued: Ints
    start: Ints
    revision: Ints
    forecast: Ints
    """The number of each point's forecast."""
    value: Floats
    quantiles: dict[float, Floats]

    @classmethod
    def of(cls, forecasts: list[Forecast]) -> "Issued":
        """From at least one forecast."""
        points = [point for forecast in forecasts for point in forecast.points]
        each = [len(forecast.points) for forecast in forecasts]
        return cls(
            forecasts[0].product,
            forecasts,
            np.repeat([int(forecast.issued_at.timestamp()) for forecast in forecasts], each),
            starts_of(points),
            np.repeat([forecast.revision for forecast in forecasts], each),
            np.arange(len(forecasts)).repeat(each),
            values_of(points),
            quantiles_of(points),
        )
