"""What winnow knows about Open-Meteo's weather models, and the terms on which they are used."""

from datetime import UTC, datetime
from typing import NamedTuple

from winnow.schemas.durations import HOUR

TERMS = (
    "Open-Meteo is free only for non-commercial use. Otherwise its archived runs, which winnow "
    "reads, need the Professional plan: give its key as WINNOW_WEATHER__API_KEY."
)
CREDIT = "Weather data by Open-Meteo.com"
"""The data is CC BY 4.0, so whatever shows it must say this."""

_FIRST_OF_ECMWF = int(datetime(2024, 3, 14, tzinfo=UTC).timestamp())
_FIRST_OF_OTHERS = int(datetime(2026, 4, 2, tzinfo=UTC).timestamp())


class WeatherModel(NamedTuple):
    """One of the names that Open-Meteo takes as `models`."""

    name: str
    domains: tuple[str, ...]
    """The folders on the server whose `meta.json` tells of its newest run."""
    delay: int
    """The seconds after its start by which a run is surely out. Only the newest run's true time
    is published, so this is an hour or more on the late side."""
    first_run: int = _FIRST_OF_OTHERS
    """Where its archive begins."""


_GFS = ("ncep_gfs013", "ncep_gfs025")
MODELS = {
    model.name: model
    for model in (
        WeatherModel("ecmwf_ifs", ("ecmwf_ifs",), 8 * HOUR, _FIRST_OF_ECMWF),
        WeatherModel("ecmwf_ifs025", ("ecmwf_ifs025",), 9 * HOUR),
        WeatherModel("ecmwf_aifs025_single", ("ecmwf_aifs025_single",), 8 * HOUR),
        *(WeatherModel(name, _GFS, 8 * HOUR) for name in ("gfs_global", "ncep_gfs_global")),
        *(
            WeatherModel(f"{maker}icon_{area}", (domain,), hours * HOUR)
            for area, domain, hours in (
                ("global", "dwd_icon", 5),
                ("eu", "dwd_icon_eu", 5),
                ("d2", "dwd_icon_d2", 4),
            )
            for maker in ("", "dwd_")
        ),
        WeatherModel("meteofrance_arpege_world", ("meteofrance_arpege_world025",), 6 * HOUR),
        WeatherModel("cma_grapes_global", ("cma_grapes_global",), 8 * HOUR),
    )
}


def weather_model(name: str) -> WeatherModel:
    """Any name that is not in `MODELS` is taken to be as slow as the slowest model there is."""
    return MODELS.get(name) or WeatherModel(name, (name,), 12 * HOUR)
