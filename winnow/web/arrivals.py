"""The forecasts that the service made last, of whichever series and product."""

from typing import NamedTuple

from winnow.schemas.outputs import Forecast
from winnow.views.headlines import gist
from winnow.views.wording import age, in_words
from winnow.web.fleet import Fleet

_SHOWN = 5


class Arrival(NamedTuple):
    """One forecast."""

    series: str
    words: str


def arrivals(fleet: Fleet, now: int) -> list[Arrival]:
    """The newest first."""
    found = []
    for forecast in fleet.store.messages.stored_last(Forecast, _SHOWN):
        if (series := fleet.settings.series.get(forecast.series)) and forecast.points:
            ago = age(now - int(forecast.issued_at.timestamp()))
            said = f"{in_words(forecast.product).lower()}, {gist(series, forecast)}, {ago} ago"
            found.append(Arrival(series.name, said))
    return found
