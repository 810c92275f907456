"""Figures as a person would say them."""

from zoneinfo import ZoneInfo

from winnow.schemas.outputs import moment
from winnow.schemas.series import Series


def figure(value: float) -> str:
    """A number, without digits that nobody quotes."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 9) + 0.0:.3g}"


def counted(count: int, noun: str) -> str:
    """Such as "1 day" or "1,200 days"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def less_or_more(saved: float) -> str:
    """A share that was saved, as "12% less" or "3% more"."""
    return f"{abs(saved):.0%} {'more' if saved < 0 else 'less'}"


def local_time(series: Series, time: int) -> str:
    """To the minute, on the series' own clock."""
    return f"{moment(time).astimezone(ZoneInfo(series.timezone)):%Y-%m-%d %H:%M}"


def backtest_flatters(measured: list[str]) -> str:
    """The doubt about inputs that look measured."""
    return (
        f"Output follows {', '.join(measured)} from hour to hour more closely than it can follow a "
        "forecast. If that was measured, a backtest flatters: live errors will be far larger."
    )
