"""Choose forecasts and their advice for an export, from the live store or a replay's folder."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from itertools import chain
from pathlib import Path
from typing import NamedTuple, TypeVar

from pydantic import ValidationError

from winnow.kinds.registry import kind_of
from winnow.schemas.durations import EVER
from winnow.schemas.errors import UserError
from winnow.schemas.outputs import (
    BidPoint,
    Bids,
    Forecast,
    ForecastWarning,
    OfferPoint,
    Offers,
    Point,
)
from winnow.schemas.series import Series
from winnow.store.store import Store
from winnow.timeline.calendars import day_number
from winnow.timeline.grid import Grid
from winnow.views.units import OtherUnit

M = TypeVar("M", Forecast, Bids, Offers)


class Entry(NamedTuple):
    """One interval of one forecast, and the advice that went with it."""

    series: Series
    forecast: Forecast
    point: Point
    advice: Bids | Offers | None = None
    bid: BidPoint | None = None
    offer: OfferPoint | None = None

    @property
    def warnings(self) -> list[ForecastWarning]:
        """The forecast's, and any further ones of its advice."""
        own, more = self.forecast.warnings, self.advice.warnings if self.advice else []
        return own + [warning for warning in more if warning not in own]

    @property
    def side(self) -> str | None:
        """That of its bid or offer."""
        return self.advice.side if self.advice else None


@dataclass(frozen=True)
class Selection:
    """What is wanted. Without `day`, every day is."""

    series: Mapping[str, Series]
    product: str | None = None
    day: date | None = None
    days: int = 1
    every_issue: bool = False
    unit: OtherUnit | None = None

    def __post_init__(self) -> None:
        known = {p.name for s in self.series.values() for p in kind_of(s).schedule.products(s)}
        if self.product is not None and self.product not in known:
            choices = ", ".join(sorted(known))
            raise UserError(f"--product should be one of {choices}, not {self.product!r}.")

    def span(self, series: Series) -> tuple[int, int]:
        """When the chosen days begin and end in a series' time zone."""
        if self.day is None:
            return -EVER, EVER
        first = day_number(self.day)
        start, end = Grid.of(series).at([first, first + self.days])
        return int(start), int(end)


def from_store(store: Store, wanted: Selection) -> list[Entry]:
    """The entries among the live service's messages."""

    def messages(kind: type[M]) -> Iterator[M]:
        for series in wanted.series.values():
            reach = max(
                product.horizon(series) for product in kind_of(series).schedule.products(series)
            )
            yield from store.messages.since(kind, series.name, wanted.span(series)[0] - reach)

    return entries_of(messages(Forecast), chain(messages(Bids), messages(Offers)), wanted)


def from_replay(folder: Path, wanted: Selection) -> list[Entry]:
    """The entries among a replay's output."""
    offers = _written(folder, Offers) if any(s.offer for s in wanted.series.values()) else ()
    return entries_of(_written(folder, Forecast), chain(_written(folder, Bids), offers), wanted)


def _written(folder: Path, kind: type[M]) -> Iterator[M]:
    path = folder / f"{kind.topic_name}.jsonl"
    cure = "--replay takes the folder that `winnow replay --out` wrote."
    try:
        with path.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                try:
                    if line.strip():
                        yield kind.model_validate_json(line)
                except ValidationError:
                    raise UserError(f"{path}, line {number} is not winnow's. {cure}") from None
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}. {cure}") from None


def entries_of(
    forecasts: Iterable[Forecast], all_advice: Iterable[Bids | Offers], wanted: Selection
) -> list[Entry]:
    """The entries among these messages, by series, product and time."""
    spans = {name: wanted.span(series) for name, series in wanted.series.items()}
    chosen: dict[tuple[str, str, datetime, str], Entry] = {}
    for forecast in wanted.unit.of(forecasts) if wanted.unit else forecasts:
        if forecast.series not in spans or wanted.product not in (None, forecast.product):
            continue
        first, end = spans[forecast.series]
        issue = forecast.id if wanted.every_issue else ""
        for point in forecast.points:
            key = (forecast.series, forecast.product, point.start, issue)
            newer = key not in chosen or _age(forecast) >= _age(chosen[key].forecast)
            if newer and first <= point.start.timestamp() < end:
                chosen[key] = Entry(wanted.series[forecast.series], forecast, point)
    keys = {(entry.forecast.id, entry.point.start): key for key, entry in chosen.items()}
    for advice in all_advice:
        for own in advice.points:
            if advised := keys.get((advice.forecast_id, own.start)):
                bid, offer = (own, None) if isinstance(own, BidPoint) else (None, own)
                chosen[advised] = chosen[advised]._replace(advice=advice, bid=bid, offer=offer)
    return [chosen[key] for key in sorted(chosen, key=lambda k: (k[:3], _age(chosen[k].forecast)))]


def _age(forecast: Forecast) -> tuple[datetime, int]:
    return forecast.issued_at, forecast.revision
