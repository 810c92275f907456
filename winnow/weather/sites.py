"""What is fetched for each series: where, from which model, which variables and how far ahead."""

from dataclasses import dataclass
from typing import NamedTuple

from winnow.config.weather import fetched_sources
from winnow.kinds.registry import kind_of
from winnow.schemas.durations import HOUR
from winnow.schemas.open_meteo import WeatherModel, weather_model
from winnow.schemas.series import Series
from winnow.schemas.settings import Settings
from winnow.timeline.arrays import Floats
from winnow.timeline.facts import Stream

CYCLE = 6 * HOUR
"""Archived runs are asked for at 00, 06, 12 and 18 UTC."""
_SPARE_DAYS = 3
"""A run is half a day old at the gate, whose day must pass too. The rest outlasts an outage."""

Place = tuple[float, float]
"""Latitude and longitude."""


@dataclass(frozen=True, eq=False)
class Site:
    """One source of one series."""

    source: str
    series: Series
    model: WeatherModel
    place: Place
    variables: tuple[str, ...]
    hours: int
    """How many hours of each run are fetched, from its start."""

    @property
    def stream(self) -> Stream:
        """Where its facts are."""
        return Stream("weather", self.source)


class Run(NamedTuple):
    """One run of a model at one site."""

    start: int
    available_at: int
    """EVER for a run that has no value at this site."""
    values: Floats
    """(the site's hours, its variables), in winnow's units, with NaN for what is missing."""


def sites_of(settings: Settings) -> list[Site]:
    """Empty without `[weather]`."""
    return [
        Site(
            source,
            series,
            weather_model(model),
            (round(series.latitude or 0, 4), round(series.longitude or 0, 4)),  # To 11 m.
            tuple(sorted(kind_of(series).weather)),
            24 * (series.days_ahead + _SPARE_DAYS),
        )
        for series in settings.series.values()
        for source, model in fetched_sources(settings, series).items()
    ]


def runs_between(model: WeatherModel, first: int, end: int) -> range:
    """The starts of the archived runs from `first` up to `end`."""
    return range(-(-max(first, model.first_run) // CYCLE) * CYCLE, end, CYCLE)


def run_before(moment: int) -> int:
    """The start of the last archived run that began before this moment."""
    return (moment - 1) // CYCLE * CYCLE
