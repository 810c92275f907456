"""What a column's header suggests, in English, German, French, Chinese and Japanese."""

import re
import unicodedata
from functools import lru_cache

from winnow.kinds.parts.hints import Hints
from winnow.kinds.registry import KINDS

_TURBINE = (
    r"(?<![a-z])(wtg|wec|wea|wt|turbine|turb|t|风机|inverter|inv|逆变器)[ -]?#?\d{1,3}(?![\d:]|m\b)"
    r"|\d+ ?(#|号)"
)
_WORDS = {
    "time": (
        r"time|date|datum|zeit|heure|fecha|^mtu|^(day|month|year|yr|ts|ds|start|end|ymd|anfang)$"
        r"|(interval|period|hour) (start|end|begin)|\b(yr|year|utc)\b"
        r"|时间|日期|时刻|月份|年月|年份|年度|日時|日付|時刻|時間|受渡日"
    ),
    "slot": (
        r"^(slot|period|periode|he|hr|stunde|hora|(delivery |trading |oper )?hours?( ending)?)$"
        r"|(settlement|trading) ?period|hour ?end|时段|点号|時刻コード|コマ"
    ),
    "start": r"start|begin|from|\bvon\b|anfang|开始",
    "end": r"(\b|hour|interval)end(ing|time|e)?\b|\b(to|bis)\b|结束|終了",
    "valid": r"valid|target|delivery",
    "issue": r"issue|publish|created|updated|发布时间|発表",
    "run": r"^(model |forecast )?run\b|^init|\bref(erence)? ?(date|time)|起报|初期時刻",
    "horizon": r"^(hors|horizon|lead|step|forecast (hour|horizon|period))\b|预报时效",
    "part": (
        r"^(part|(wind )?(turb|turbine|wtg|wec|inverter)[ .]?(id|name|no|sn)?)$"
        r"|(风机|机组|逆变器)(编?号|名称)?$|号機$"
    ),
    "series": (
        r"^(series|source|farm|site|station|zone|region|area|state|city)( ?(id|name))?$"
        r"|(场站|电场)(名称?|编号)?$|発電所名|^(地区|地市|城市|省份)$"
    ),
    "label": r"(id|\bno|code|type|version|run|sequence|member|number|node|point|provider)$",
    "coordinate": r"^(lat|latitude|lon|long|longitude)$",
    "repeat": r"^dst|repeated",
    "turbine": _TURBINE,
    "forecast": r"fo?r?ecast|\bnwp\b|pred|prognos|prévision|^pre ?power|预测|预报(?!时)|予測|予想",
    "hindsight": r"recent|latest|intraday|current",
    "measured": r"actual|measured|observed|nacelle|^lmd |\ba\.|实际|实测|実績|実測",
    "statistic": r"\b(max|(?<!\d )min|std|stdev|sd|p10|p90)\b|m(ax|in)imum|deviation"
    r"|(std|max)\b|最[大小高低]",
    "aside": (
        r"factor|capacity|reactive|apparent|potential|theoretical|possible|set ?point|limit"
        r"|\blost?\b|loss|curtail|availab|volume|congestion|residual|embedded|import|curve"
        r"|\bdc (power|yield|energy|output)|power\W+dc\b|\bp ?dc\b|^ppv|input power|输入功率"
        r"|voltage|zenith|azimuth|elevation|[(\[](a|v|hz)[)\]]|直流|电压|电流"
        r"|^(q|s)( |$)|同比|环比|增长|增速|占比|无功|理论|容量"
    ),
    "remark": r"uncert|\b(source|flag|code|status|quality)\b",
    "total": r"^(grand )?(total|sum|summe|gesamt|all)\b|合计|总计|合計",
    "counter": r"counter|cumulative|lifetime|zähler|累计|累計|表底|(daily|total) yield|日发电量",
    "sunshine": r"irrad|radiation|strahlung|rayonnement|\b(ghi|dni|poa)\b|辐照|辐射|日射",
    "other plant": (
        r"gas\b|coal|kohle|lignite|nuclear|kern|hydro|wasser|pump|bio|\boil\b|fossil|waste"
        r"|geotherm|marine|storage|\bother\b|sonstige|ccgt|ocgt|火电|水电|核电|火力|水力|原子力"
    ),
    "after delivery": (
        r"\bimb|real.?time|\brtm?\b|balancing|system (buy|sell)|rebap|ausgleich|实时|インバランス"
    ),
    "offered": r"supply|offer|quota|供应|供给|売り入札量",
    "demanded": r"demand|bids received|需求|買い入札量",
    "cleared": r"cleared|traded|success|成交电?量|約定総量",
}
_UNITS = {
    "亿kWh": r"亿 ?(kwh|千瓦小?时)", "万kWh": r"万 ?(kwh|千瓦小?时)", "万kW": r"万 ?(kw|千瓦)",
    "kWh": r"k ?wh|kilowatt ?hour|千瓦小?时",
    "MWh": r"m ?wh|megawatt ?hour|兆瓦时", "GWh": "g ?wh", "TWh": "twh",
    "Wh": r"\bwh\b", "kW": r"\bk ?w\b|千瓦", "MW": r"\bm ?w\b|兆瓦", "GW": r"\bg ?w\b",
    "W": r"\bw\b",
}  # fmt: skip
_MULTIPLES = {
    r"billions?|\bmrd\b|十亿": 10**9, r"千万": 10**7, r"millions?|\bmio\b|百万|\b10\^?6 ": 10**6,
    r"十万": 10**5, r"thousands?|\btsd\b|\b1[,.]?000 ?(?=[kmg]w)|千(?=[km]w)": 1000,
}  # fmt: skip


@lru_cache(maxsize=1 << 16)
def says(header: str, *topics: str) -> bool:
    """Whether a header has the words of any of these topics."""
    return any(re.search(_WORDS[topic], plain(header)) for topic in topics)


@lru_cache(maxsize=1 << 15)
def plain(header: str) -> str:
    """In lower case and separate words, without a prefix that all values have."""
    text = re.sub(
        r"^(values|hourly|minutely_15)\.", "", unicodedata.normalize("NFKC", header[:300])
    )
    text = re.sub(r"(?<=[a-z])(?=[A-Z][a-z]{2}|[A-Z]{3})", " ", text)
    return text.lower().replace("_", " ").strip("# ")


def slug(text: str) -> str:
    """As the name of a series or a value."""
    return re.sub(r"\W+", "_", text.lower()).strip("_")[:100]


def hints_by_kind() -> dict[str, Hints]:
    """Those of the kinds that can be drafted."""
    return {name: kind.hints for name, kind in KINDS.items() if kind.hints}


def suggests_readings(header: str) -> bool:
    """Whether it has the words of any kind."""
    patterns = (f"{hints.words}|{hints.weak_words}" for hints in hints_by_kind().values())
    return bool(re.search("|".join(patterns), plain(header)))


def turbine_in(text: str) -> tuple[str, str, str] | None:
    """What comes before a turbine's name such as "WTG01", that name, and what follows it."""
    match = re.search(_TURBINE, words := plain(text))
    return match and (words[: match.start()], match[0].upper(), words[match.end() :])


def stated_unit(header: str) -> str | None:
    """A unit of power or energy that the header names, such as "kW" or "1000 MWh"."""
    words, multiple = plain(header), ""
    for pattern, factor in _MULTIPLES.items():
        if not multiple and re.search(pattern, words):
            words, multiple = re.sub(pattern, " ", words), f"{factor} "
    found = (unit for unit, pattern in _UNITS.items() if re.search(pattern, words))
    return next((multiple + unit for unit in found), None)


def unit_label(header: str) -> str | None:
    """The money in a header such as "price (CNY/MWh)", or "投资（万元）"."""
    text = unicodedata.normalize("NFKC", header[:300])
    labels = re.findall(r"[(\[]([^()\[\]]+)[)\]]", text)
    return next((one for one in labels if re.search(r"[/$€£¥元円时]|\b[A-Z]{3}\b|Wh", one)), None)
