"""What a column's header suggests, in English, Chinese and Japanese."""

import re
import unicodedata

from winnow.kinds.parts.hints import Hints
from winnow.kinds.registry import KINDS

_MEANINGS = {
    "issued_at": r"issue|^run\b|^init|reference time|起报|发布时间|発表|初期時刻",
    "horizon": r"^(hors|horizon|lead|step)\b|预报时效",
    "slot": r"^(slot|period|he|hour( ending)?)$|settlement period|时段|点号|時刻コード|コマ",
    "time": (
        r"time|date|^(day|month|year|ts|ds|start|ymd)$|(interval|period) (start|end)"
        r"|时间|日期|时刻|月份|年月|日時|日付|時刻|時間|受渡日"
    ),
    "part": (
        r"^(part|(wind )?(turb|turbine|wtg)[ .]?(id|name|no)?)$"
        r"|(风机|机组)(编?号|名称)?$|号機$"
    ),
    "series": (
        r"^(series|source|farm|site|station|zone|region|area|state)( ?(id|name))?$"
        r"|(场站|电场)(名称?|编号)?$|発電所名"
    ),
    "forecast": r"fo?r?ecast|pred|^pre ?power|预测|予測|予想",
    "wind_direction": r"direction|wind ?dir|^wd\b|^wd\d|风向|風向",
    "wind_speed": r"wind ?sp|^ws\b|^ws\d|^speed|风速|風速",
    "wind_u": r"^(wind )?u ?(\d+ ?m?)?$",
    "wind_v": r"^(wind )?v ?(\d+ ?m?)?$",
    "temperature": r"temp|^t2m|温度|气温|気温",
    "relative_humidity": r"humid|^rh\b|湿度",
    "surface_pressure": r"pressure|^sp$|气压|気圧",
}
_WEATHER_HEIGHTS_M = {
    "wind_speed": 100, "wind_direction": 100, "wind_u": 100, "wind_v": 100,
    "temperature": 2, "relative_humidity": 2, "surface_pressure": 0,
}  # fmt: skip
_UNITS = {
    "亿kWh": r"亿 ?(kwh|千瓦时)", "万kWh": r"万 ?(kwh|千瓦时)", "万kW": r"万 ?(kw|千瓦)",
    "km/h": r"km ?/? ?h|kph", "kWh": r"kwh|千瓦时", "MWh": r"mwh|megawatt ?hour|兆瓦时",
    "GWh": "gwh",
    "kW": r"\bkw\b|千瓦", "MW": r"\bmw\b|兆瓦", "GW": r"\bgw\b", "W": r"\bw\b",
}  # fmt: skip
_MEASURED = r"actual|measured|observed|\ba\.|实际|实测|実績|実測"


def hints_by_kind() -> dict[str, Hints]:
    """Those of the kinds that can be drafted."""
    return {name: kind.hints for name, kind in KINDS.items() if kind.hints}


def meaning(header: str) -> str | None:
    """A field, a weather quantity, "forecast", or the kind of series that the column would be."""
    words = _plain(header)
    found = [name for name, pattern in _MEANINGS.items() if re.search(pattern, words)]
    kinds = sorted(hints_by_kind().items(), key=lambda entry: -entry[1].header_rank)
    found += [name for name, hints in kinds if re.search(hints.words, words)]
    weather = [name for name in found if name in _WEATHER_HEIGHTS_M]
    # "Forecast wind speed" is weather, where "forecast load" is a plain feature.
    return next(iter(weather + found), None)


def weather_name(header: str) -> str | None:
    """The physical name of a weather column, at the height that its header gives, if any."""
    quantity = meaning(header)
    if quantity not in _WEATHER_HEIGHTS_M:
        return None
    if quantity == "surface_pressure":
        return quantity
    usual, stated = _WEATHER_HEIGHTS_M[quantity], re.search(r"\d+", _plain(header))
    return f"{quantity}_{int(stated[0]) if stated else usual}m"


def is_measured(header: str) -> bool:
    """Whether the header says that it holds what happened, which no gate can have known."""
    return bool(re.search(_MEASURED, _plain(header)))


def stated_unit(header: str) -> str | None:
    """A unit of power, energy or speed that the header names."""
    words = _plain(header)
    return next((unit for unit, pattern in _UNITS.items() if re.search(pattern, words)), None)


def price_unit(header: str) -> str | None:
    """The label in a header such as "price (CNY/MWh)"."""
    match = re.search(r"[(\[]([^()\[\]]+/[^()\[\]]+)[)\]]", unicodedata.normalize("NFKC", header))
    return match[1] if match else None


def likely_zone(headers: list[str]) -> str | None:
    """The time zone that goes with the headers' language, where it has only one."""
    text = "".join(headers)
    if re.search(r"[\u3040-\u30ff]|[時風発気価]|需要|日付", text):
        return "Asia/Tokyo"
    return "Asia/Shanghai" if re.search(r"[\u4e00-\u9fff]", text) else None


def _plain(header: str) -> str:
    return (
        unicodedata.normalize("NFKC", header)
        .lower()
        .removeprefix("values.")
        .replace("_", " ")
        .strip()
    )
