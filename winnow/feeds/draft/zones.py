"""The time zone that a file states, or that its language suggests."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple
from zoneinfo import available_timezones

from winnow.feeds.draft.sample import Sample
from winnow.feeds.draft.words import plain
from winnow.schemas.durations import HOUR

_MARKS = {
    r"\bcet ?/ ?cest\b": "Europe/Brussels",
    r"\beet ?/ ?eest\b": "Europe/Helsinki",
    r"\bwet ?/ ?west\b": "Europe/Lisbon",
    r"\b(gmt ?/ ?bst|uk time)\b": "Europe/London",
    r"\bept\b": "America/New_York",
    r"\bjst\b": "Asia/Tokyo",
}


class Zone(NamedTuple):
    """A zone, and whether it is more than a guess."""

    name: str
    is_known: bool


def stated_zone(sample: Sample, places: Sequence[int]) -> str | None:
    """That of the times in these columns: by their header or cells, the title, or the format."""
    with suppress(KeyError, ValueError):
        # Open-Meteo keeps this one offset through a clock change.
        if zone := _fixed(float(sample.stated["utcoffsetseconds"]) / HOUR):
            return zone
    named = sample.stated.get("timezone", "")
    if "/" in named and named in available_timezones():
        return named
    for text in (*(sample.titles[p] for p in places), sample.rows[0][places[-1]], named):
        words = plain(text)
        if zone := next((zone for mark, zone in _MARKS.items() if re.search(mark, words)), None):
            return zone
        if match := re.search(r"\b(?:utc|gmt)\b ?(?:([+-]\d\d?):?(\d\d)?)?", words):
            return None if int(match[2] or 0) else _fixed(int(match[1] or 0))
    return sample.format.file.get("timezone")


def likely_zone(samples: Sequence[Sample], marked: Sequence[str | None]) -> Zone:
    """Where the series are: by a known format, the files' own zones, or the headers' language."""
    for sample in samples:
        if zone := sample.format.series.get("timezone"):
            return Zone(zone, True)
    if places := [zone for zone in marked if zone and "/" in zone and "Etc/" not in zone]:
        return Zone(places[0], False)
    text = "".join(name for sample in samples for name in sample.header)
    if re.search(r"[\u3040-\u30ff]|[時風発気価]|需要|日付", text):
        return Zone("Asia/Tokyo", False)
    return Zone("Asia/Shanghai" if re.search(r"[\u4e00-\u9fff]", text) else "UTC", False)


def _fixed(hours: float) -> str | None:
    """The database counts these from the other side."""
    if hours % 1 or not -12 <= hours <= 14:
        return None
    return f"Etc/GMT{-int(hours):+}" if hours else "UTC"
