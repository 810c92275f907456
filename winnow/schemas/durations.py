"""Lengths of time and publication rules, as settings spell them. Times are whole seconds."""

import re
from dataclasses import dataclass
from datetime import time
from typing import Annotated

from pydantic import PlainValidator

MINUTE = 60
HOUR = 3600
DAY = 86400
YEAR = 366 * DAY
EVER = 1 << 40
"""Later than any time. Its negative is earlier than any."""

_SECONDS = {"s": 1, "min": MINUTE, "h": HOUR, "d": DAY}


def parse_duration(text: object) -> int:
    """Seconds in "30s", "15min", "6h" or "7d"."""
    match = re.fullmatch(r"(\d{1,5}) ?(s|min|h|d)", str(text))
    if not match:
        raise ValueError(f'{text!r} is not a length of time. Write it like "15min", "6h" or "7d"')
    return int(match[1]) * _SECONDS[match[2]]


def parse_lifetime(text: object) -> int | None:
    """Seconds in "30d", or None for "forever"."""
    seconds = None if text == "forever" else parse_duration(text)
    if seconds is not None and seconds < DAY:
        raise ValueError('should be at least "1d", or "forever"')
    return seconds


def parse_clock(text: object) -> int:
    """Seconds after midnight in "09:00" or "09:00:30"."""
    match = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?", str(text))
    if not match or not isinstance(text, str | time):
        raise ValueError(f'{text!r} is not a time of day. Write it like "09:00"')
    return int(match[1]) * HOUR + int(match[2]) * MINUTE + int(match[3] or 0)


@dataclass(frozen=True)
class OnDay:
    """At a local time of day, some days from the day that a figure is about."""

    days: int
    clock: int


@dataclass(frozen=True)
class AfterPeriod:
    """A delay from the end of the period that a figure is about."""

    seconds: int


@dataclass(frozen=True)
class AtStart:
    """At the very time that a figure is about, as when an auction closes."""


PublicationRule = OnDay | AfterPeriod | AtStart


def parse_publication(text: object) -> OnDay | AfterPeriod:
    """The rule in "D-1 10:30" or "+20d"."""
    if match := re.fullmatch(r"D([+-]\d{1,3})? (\S+)", str(text)):
        return OnDay(int(match[1] or 0), parse_clock(match[2]))
    if str(text).startswith("+"):
        return AfterPeriod(parse_duration(str(text)[1:]))
    raise ValueError(f'{text!r} is not a publication time. Write it like "D-1 10:30" or "+20d"')


Duration = Annotated[int, PlainValidator(parse_duration, json_schema_input_type=str)]
Lifetime = Annotated[int | None, PlainValidator(parse_lifetime, json_schema_input_type=str)]
Clock = Annotated[int, PlainValidator(parse_clock, json_schema_input_type=str)]
Publication = Annotated[
    OnDay | AfterPeriod, PlainValidator(parse_publication, json_schema_input_type=str)
]
