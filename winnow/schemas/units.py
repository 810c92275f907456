"""The units that a feed may come in, and how each becomes the message's."""

import re
from fractions import Fraction
from typing import NamedTuple


class Unit(NamedTuple):
    """`value * factor + offset` is in MW, MWh, m/s, °C, hPa, W/m², degrees or per cent."""

    measure: str
    factor: Fraction
    offset: Fraction = Fraction(0)


_FACTORS = {
    "power": {"W": "1e-6", "kW": "1e-3", "MW": "1", "GW": "1e3", "万kW": "10", "万千瓦": "10"},
    "energy": {
        "Wh": "1e-6", "kWh": "1e-3", "MWh": "1", "GWh": "1e3", "TWh": "1e6",
        "万kWh": "10", "万千瓦时": "10", "亿kWh": "1e5", "亿千瓦时": "1e5",
    },
    "speed": {"m/s": "1", "km/h": "5/18", "knots": "463/900", "kn": "463/900", "mph": "0.44704"},
    "pressure": {"Pa": "0.01", "hPa": "1", "mbar": "1", "kPa": "10", "bar": "1e3"},
    "direction": {"degrees": "1", "deg": "1", "rad": "57.29577951308232"},
    "light": {"W/m²": "1", "W/m2": "1", "kW/m²": "1e3", "kW/m2": "1e3"},
    "share": {"%": "1", "fraction": "100"},
}  # fmt: skip
UNITS = {
    name: Unit(measure, Fraction(factor))
    for measure, factors in _FACTORS.items()
    for name, factor in factors.items()
} | {
    "°C": Unit("temperature", Fraction(1)),
    "K": Unit("temperature", Fraction(1), Fraction("-273.15")),
    "°F": Unit("temperature", Fraction(5, 9), Fraction(-160, 9)),
}
_BY_SPELLING = {name.lstrip("°").casefold(): unit for name, unit in UNITS.items()}
_MEASURES = {
    r".*_mw": ("power", "energy"),
    r".*_mwh": ("energy",),
    r"offered|demanded|cleared": ("power", "energy"),
    r"price|amount|(buy|sell)_(min|max)": (),
    r"wind_(speed|u|v)(_\d+m)?": ("speed",),
    r"wind_direction_\d+m": ("direction",),
    r"temperature_\d+m": ("temperature",),
    r"surface_pressure": ("pressure",),
    r"relative_humidity_\d+m|cloud_cover": ("share",),
}


def unit_of(field: str, given: str | float) -> Unit:
    """The unit in "kW", "10 MWh" or a plain factor. Raises ValueError unless it suits the field."""
    match = re.fullmatch(r"(-?\d+\.?\d*(?:e[+-]?\d\d?)?)? ?(.*)", str(given).strip(), re.DOTALL)
    assert match
    factor = Fraction(match[1] or 1)
    if match[1] and factor and not match[2]:
        return Unit("", factor)
    fitting = next((m for name, m in _MEASURES.items() if re.fullmatch(name, field)), None)
    names = [name for name, unit in UNITS.items() if fitting is None or unit.measure in fitting]
    unit = _BY_SPELLING.get(match[2].lstrip("°").casefold())
    if unit is None or not factor or (fitting is not None and unit.measure not in fitting):
        choices = ", ".join([*names, "a factor such as 1000"])
        raise ValueError(f"has {given!r} as the unit of {field}. Use one of: {choices}.")
    return unit._replace(factor=unit.factor * factor)
