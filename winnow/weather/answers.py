"""One run at some places as a request to Open-Meteo, and its answer as arrays in winnow's units."""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np
from pydantic import BaseModel, TypeAdapter

from winnow.schemas.durations import HOUR
from winnow.schemas.errors import UserError
from winnow.schemas.outputs import moment
from winnow.schemas.units import Unit, unit_of
from winnow.timeline.arrays import Floats, Ints
from winnow.timeline.quality import is_weather
from winnow.weather.sites import Place

_SPELLINGS = {"mp/h": "mph", "°": "degrees"}
_FACTORS = {
    "radiation": {"W/m²": "1"},
    "precipitation": {"mm": "1", "inch": "25.4"},
    "snow_depth": {"m": "1", "cm": "0.01", "ft": "0.3048"},
}
"""By the end of a variable's name, the units that no feed has."""


class _Hourly(BaseModel, extra="allow"):
    __pydantic_extra__: dict[str, list[float | None]]
    time: tuple[str, ...] = ()


class _AtOnePlace(BaseModel):
    utc_offset_seconds: int
    hourly_units: dict[str, str] = {}
    hourly: _Hourly = _Hourly()
    """A place outside a regional model's area may have none."""


_ANSWER = TypeAdapter(list[_AtOnePlace])


@dataclass(frozen=True)
class Request:
    """The first `hours` of one run."""

    model: str
    run: int
    places: tuple[Place, ...]
    variables: tuple[str, ...]
    hours: int

    @property
    def calls(self) -> float:
        """What Open-Meteo counts it as: a call is one place, ten variables and two weeks."""
        return len(self.places) * max(1, len(self.variables) / 10 * max(1, self.hours / 24 / 14))

    @property
    def query(self) -> dict[str, str]:
        """The parameters of `/v1/forecast`."""
        latitudes, longitudes = zip(*self.places, strict=True)
        return {
            "latitude": ",".join(map(str, latitudes)),
            "longitude": ",".join(map(str, longitudes)),
            "models": self.model,
            "run": f"{moment(self.run):%Y-%m-%dT%H:%M}",
            "forecast_hours": str(self.hours),
            "hourly": ",".join(self.variables),
            "wind_speed_unit": "ms",
            "cell_selection": "nearest",  # Or a farm off the coast would get the land's wind.
        }

    def read(self, body: bytes) -> Floats:
        """The answer's values, (places, hours, variables). Raises ValueError unless it is whole."""
        text = body.strip().replace(b":nan", b":null")  # The latitude, outside a model's area.
        answers = _ANSWER.validate_json(text if text.startswith(b"[") else b"[%b]" % text)
        values = np.full((len(self.places), self.hours, len(self.variables)), np.nan)
        for at_place, answer in zip(values, answers, strict=True):
            if not answer.hourly.time:
                continue
            since = _seconds(answer.hourly.time) - answer.utc_offset_seconds - self.run
            is_asked = (since % HOUR == 0) & (since >= 0) & (since < self.hours * HOUR)
            if not is_asked.any():
                raise ValueError("it is about other times")
            for number, name in enumerate(self.variables):
                column = np.array((answer.hourly.model_extra or {}).get(name, ()), float)
                if len(column) != len(since):
                    raise ValueError(f"{name} is cut short")
                # A variable that the model lacks is all null, in the unit "undefined".
                if not np.isnan(column).all():
                    factor, offset = _conversion(name, answer.hourly_units.get(name, ""))
                    at_place[since[is_asked] // HOUR, number] = column[is_asked] * factor + offset
        return np.where(np.isfinite(values), values.round(4), np.nan)


@lru_cache(maxsize=4)
def _seconds(stamps: tuple[str, ...]) -> Ints:
    return np.array(stamps, "datetime64[s]").astype(np.int64)


@lru_cache(maxsize=256)
def _conversion(variable: str, given: str) -> tuple[float, float]:
    """The factor and offset to winnow's unit. A variable that has none there stays as it comes."""
    factors = next((own for end, own in _FACTORS.items() if variable.endswith(end)), None)
    try:
        if factors is not None:
            unit = Unit("", Fraction(factors[given]))
        elif is_weather(variable):
            unit = unit_of(variable, _SPELLINGS.get(given, given))
        else:
            return 1, 0
    except (KeyError, ValueError):
        raise UserError(
            f"Open-Meteo gave {variable} in {given[:20]!r}, a unit that winnow does not know."
        ) from None
    return float(unit.factor), float(unit.offset)
