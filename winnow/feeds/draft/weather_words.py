"""Which weather a header names: its quantity, height and unit, and its model or run."""

import re
from typing import NamedTuple

from winnow.feeds.draft.words import plain, says

_QUANTITIES = {
    "wind_direction": r"direction|wind ?dir|richtung|^(wd|wdir|dir)(\b|\d)|风向|風向",
    "wind_speed": r"wind ?sp|geschwindigkeit|^(ws|wspd|spd)(\b|\d)|^si\d|^speed|风速|風速",
    "wind_u": r"^(wind )?(u ?(\d+ ?m?)?|\d+u)( [(\[].*)?$|u.component",
    "wind_v": r"^(wind )?(v ?(\d+ ?m?)?|\d+v)( [(\[].*)?$|v.component",
    "temperature": r"temp|dry.?bulb|^t2m|温度|气温|気温",
    "relative_humidity": r"humid|^rh(um)?(\b|\d)|湿度",
    "surface_pressure": r"pressure|^(sp|ps)( h?pa)?$|luftdruck|气压|気圧",
    "cloud_cover": r"cloud ?(cover|iness)|^tcc\b|bewölkung|云量|雲量",
    "diffuse_radiation": r"diffus|\bdhi\b|散射|散乱",
    "direct_radiation": r"dire[ck]t ?(ir)?rad|直射|直接辐|直達",
    "shortwave_radiation": r"irrad|radiation|\bghi\b|strahlung|rayonnement|辐照|辐射|日射",
}
_WITHOUT_HEIGHT = re.compile("pressure|cloud|radiation")
_NOT_THE_AIR = (
    r"gear|\boil\b|bearing|generator|stator|rotor|motor|brake|hydraulic|converter|transformer"
    r"|inverter|cabinet|cool|\bhub temp|module|panel|cell|soil|\bsea\b|water|dew|apparent|feels"
    r"|wet.?bulb|price|specific|absolute|gust|vapou?r|\bmsl\b|yaw|vane|\d ?hpa"
    r"|\bpv temp|齿轮|轴承|发电机|组件|机舱"
    # Only light on the level, as a power, has a physical name, and only the whole cloud cover.
    r"|tilt|plane|\b(poa|dni|gti|net|uv|low|mid|high)\b|normal|terrestrial|thermal|long.?wave"
    r"|clear.?sky|(j|wh) ?/ ?c?m|j m\b|法向|倾斜|斜面"
)
_LIGHT_UNITS = {"kW/m²": r"kw ?/ ?m", "W/m²": r"w ?/ ?m"}
_UNITS = {
    "wind_speed": {
        "m/s": r"m ?/ ?s|met(re|er)s?.second|m s.?1|\bms\b",
        "km/h": r"km ?/? ?h|kph",
        "mph": r"mp/?h",
        "knots": r"\b(kn|kts?|knots)\b",
    },
    "wind_direction": {"rad": r"\brad\b"},
    "temperature": {
        "°C": r"(°|deg\w* ?)c\b|celsius|\(c\)",
        "°F": r"(°|deg\w* ?|temp)f\b|fahrenheit|\(f\)",
        "K": r"[(\[]k[)\]]|kelvin",
    },
    "relative_humidity": {"%": r"%"},
    "surface_pressure": {"hPa": r"hpa|mbar", "kPa": r"kpa", "Pa": r"\bpa\b"},
    "cloud_cover": {"%": r"%"},
    **{f"{part}_radiation": _LIGHT_UNITS for part in ("shortwave", "direct", "diffuse")},
}
_USUAL_WIND_M, _USUAL_AIR_M, _HIGHEST_M = 100, 2, 400


class Weather(NamedTuple):
    """What a header says."""

    name: str
    """The physical name, such as `wind_speed_100m`."""
    has_height: bool
    unit: str | None
    model: str
    days_old: int
    """For Open-Meteo's previous runs: how many days before its time the value was forecast."""


def names_weather(header: str) -> bool:
    """Whether it has such a quantity at all, be it of the air or of a machine."""
    return any(re.search(pattern, plain(header)) for pattern in _QUANTITIES.values())


def weather_in(header: str) -> Weather | None:
    """None unless it is the air's own mean state."""
    words = plain(header)
    quantity = next((q for q, pattern in _QUANTITIES.items() if re.search(pattern, words)), None)
    if quantity is None or re.search(_NOT_THE_AIR, words) or says(header, "statistic"):
        return None
    is_wind = quantity.startswith("wind")
    units = _UNITS.get(quantity, _UNITS["wind_speed"])
    unit = next((unit for unit, pattern in units.items() if re.search(pattern, words)), None)
    earlier = re.search(r" previous day ?(\d)", words)
    words = words.replace(earlier[0], "") if earlier else words
    height = _height(words, least=10 if is_wind else _USUAL_AIR_M)
    name = f"{quantity}_{height or (_USUAL_WIND_M if is_wind else _USUAL_AIR_M)}m"
    model = re.search(r"(?:\dm|pressure|radiation|cover) ([a-z][a-z\d ]+)", words)
    return Weather(
        quantity if _WITHOUT_HEIGHT.search(quantity) else name,
        bool(height) or not is_wind,
        unit,
        model[1].strip().replace(" ", "_") if model else "",
        int(earlier[1]) if earlier else 0,
    )


def _height(words: str, least: int) -> int | None:
    """A bare number may be a sensor's, so it counts only where it is likely as a height."""
    if metres := re.search(r"(?<![\d.])(\d{1,3})(?:\.0)? ?(?:m[nsew]{0,2}\b(?!/)|米|met)", words):
        return int(metres[1])
    bare = re.findall(r"(?<![\d.])\d{1,3}(?![\d.]| ?min|h\b)", re.sub(r"[(\[].*?[)\]]", "", words))
    return next((height for height in map(int, bare) if least <= height <= _HIGHEST_M), None)
