"""The time zone that a file states, or that its language suggests."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple
from zoneinfo import available_timezones

from winnow.feeds.draft.sample import Sample
from winnow.feeds.draft.toml import Section
from winnow.feeds.draft.words import plain
from winnow.schemas.durations import HOUR

_MARKS = {
    r"cet( ?/ ?cest)?|mez( ?/ ?mesz)?": "Europe/Brussels",
    r"eet( ?/ ?eest)?": "Europe/Helsinki",
    r"wet ?/ ?west": "Europe/Lisbon",
    r"gmt ?/ ?bst|uk time": "Europe/London",
    r"ept|est( ?/ ?edt)?": "America/New_York",
    r"cpt|cst ?/ ?cdt": "America/Chicago",
    r"ppt|pst( ?/ ?pdt)?": "America/Los_Angeles",
    r"aest": "Australia/Brisbane",
    r"jst": "Asia/Tokyo",
}
_PREVAILING = ("uk time", "ept", "cpt", "ppt", "aest", "jst")
_BETWEEN_HOURS = {
    4.5: "Asia/Kabul",
    5.5: "Asia/Kolkata",
    5.75: "Asia/Kathmandu",
    9.5: "Australia/Darwin",
}


class Zone(NamedTuple):
    """A zone, and whether it is more than a guess."""

    name: str
    is_known: bool

    def describe(self, feed: Section) -> None:
        """Add it as the zone of a file's times."""
        if self.is_known:
            feed.set("timezone", self.name, "of this file's times")
        else:
            feed.guess(
                "timezone", self.name, 'of this file\'s times. Or a fixed one, such as "UTC"'
            )


def stated_zone(sample: Sample, places: Sequence[int]) -> Zone | None:
    """That of the times in these columns: by their header or cells, the title, or the format."""
    with suppress(KeyError, ValueError):
        # Open-Meteo keeps this one offset through a clock change.
        return _fixed(float(sample.stated["utcoffsetseconds"]) / HOUR)
    named = sample.stated.get("timezone", "")
    if "/" in named and named in available_timezones():
        return Zone(named, True)
    for text in (*(sample.titles[p] for p in places), sample.rows[0][places[-1]], named):
        words = plain(text)
        if match := re.search(r"\b(?:utc|gmt)\b(?! ?/) ?(?:([+-])(\d\d?):?(\d\d)?)?", words):
            hours = int(match[2] or 0) + int(match[3] or 0) / 60
            return _fixed(-hours if match[1] == "-" else hours)
        for mark, zone in _MARKS.items():
            if match := re.search(rf"\b({mark})\b", words):
                # "CET" alone may also mean winter time all year.
                return Zone(zone, "/" in match[0] or match[0] in _PREVAILING)
    return Zone(zone, True) if (zone := sample.format.file.get("timezone", "")) else None


def likely_zone(samples: Sequence[Sample], marked: Sequence[Zone | None], usual: str) -> Zone:
    """Where the series are: by a known format, the files' own zones, or the headers' language.

    Where those say nothing, it is the `usual` one.
    """
    for sample in samples:
        if zone := sample.format.series.get("timezone"):
            return Zone(zone, True)
    if places := [one.name for one in marked if one and not one.name.startswith(("UTC", "Etc/"))]:
        return Zone(places[0], False)
    text = "".join(name for sample in samples for name in sample.header)
    if re.search(r"[\u3040-\u30ff]|[時風発気価]|需要|日付", text):
        return Zone("Asia/Tokyo", False)
    return Zone("Asia/Shanghai" if re.search(r"[\u4e00-\u9fff]", text) else usual, False)


def _fixed(hours: float) -> Zone:
    """A zone that is always so far ahead of UTC. The `Etc` ones count from the other side."""
    if hours in _BETWEEN_HOURS:
        return Zone(_BETWEEN_HOURS[hours], True)
    is_whole = hours in range(-12, 15)
    return Zone(f"Etc/GMT{-int(hours):+}" if hours and is_whole else "UTC", is_whole)
