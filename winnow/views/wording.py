"""Figures and times as a person would say them."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

from winnow.kinds.registry import kind_of
from winnow.schemas.durations import DAY, HOUR, MINUTE
from winnow.schemas.outputs import moment
from winnow.schemas.series import Series

_STAMP = re.compile(r"\b\d{4}-[01]\d-[0-3]\dT[0-2]\d:[0-5]\d:[0-5]\dZ")


def figure(value: float) -> str:
    """A number, without digits that nobody quotes."""
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{round(value, 9) + 0.0:.3g}"


def counted(count: int, noun: str) -> str:
    """Such as "1 day" or "1,200 days"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def less_or_more(saved: float) -> str:
    """A share that was saved, as "12% less" or "3% more"."""
    return f"{abs(saved):.0%} {'more' if saved < 0 else 'less'}"


def in_words(name: str) -> str:
    """A product's name or a code as a heading, such as "Day ahead"."""
    return name.replace("_", " ").capitalize()


def local_time(series: Series, time: int) -> str:
    """To the minute, on the series' own clock."""
    return f"{moment(time).astimezone(ZoneInfo(series.timezone)):%Y-%m-%d %H:%M}"


def zoned_time(series: Series, time: int) -> str:
    """The same, with the name of its zone."""
    return f"{local_time(series, time)} {series.timezone}"


def local_day(series: Series, time: int) -> str:
    """The date on that clock."""
    return local_time(series, time).split()[0]


def on_own_clock(series: Series, text: str) -> str:
    """A message's words, with each UTC time in them on the series' own clock."""

    def moved(found: re.Match[str]) -> str:
        try:
            return zoned_time(series, int(datetime.fromisoformat(found[0]).timestamp()))
        except (ValueError, OverflowError):  # It only looks like a time, in some name.
            return found[0]

    return _STAMP.sub(moved, text)


def period_width(series: Series) -> int:
    """How many characters of a local time name one of a series' intervals: 4 for a year."""
    return {"1y": len("YYYY"), "1mo": len("YYYY-MM")}.get(
        series.resolution or "", len("YYYY-MM-DD HH:MM")
    )


def period(series: Series, start: int) -> str:
    """The name of the interval, month, year or round that starts then."""
    return local_time(series, start)[: period_width(series)]


def dates(series: Series, first: int, last: int) -> str:
    """The days, months or years from one time to another, such as "2024-03-01 to 2024-03-07"."""
    ends = dict.fromkeys(period(series, time)[: len("YYYY-MM-DD")] for time in (first, last))
    return " to ".join(ends)


def adds_up(series: Series) -> bool:
    """Whether its figures are a month's or a year's amounts, and not powers or prices."""
    return series.resolution in ("1mo", "1y") and not kind_of(series).schedule.instants


def age(seconds: int) -> str:
    """A length of time, roughly."""
    for unit, name in ((DAY, "days"), (HOUR, "h"), (MINUTE, "min")):
        if seconds >= 2 * unit:
            return f"{seconds // unit:,} {name}"
    return f"{max(seconds, 0)} s"


def backtest_flatters(measured: list[str]) -> str:
    """The doubt about inputs that look measured."""
    return (
        f"Output follows {', '.join(measured)} from hour to hour more closely than it can follow a "
        "forecast. If that was measured, a backtest flatters: live errors will be far larger."
    )
