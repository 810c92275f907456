"""Weekdays and public holidays of local days."""

from collections.abc import Callable
from datetime import date, timedelta
from functools import cache

import holidays
import numpy as np

from winnow.timeline.arrays import Ints, Mask


@cache
def holiday_calendar(code: str, year: int = 2025) -> holidays.HolidayBase:
    """The calendar of "CN" or "AU-VIC". Raises ValueError for one that is not known."""
    country, _, region = code.partition("-")
    # With its neighbours, since a year's make-up workdays can belong to the next one's holiday.
    years = range(year - 1, year + 2)
    try:
        return holidays.country_holidays(country, subdiv=region or None, years=years)
    except NotImplementedError:
        raise ValueError(
            f'{code!r} is not a known calendar. Use an ISO code such as "CN" or "AU-VIC"'
        ) from None


def day_number(day: date) -> int:
    """A date as days since 1970, which is how arrays hold it."""
    return (day - date(1970, 1, 1)).days


def weekday(days: Ints) -> Ints:
    """0 for Monday to 6 for Sunday."""
    return (days + 3) % 7


def is_holiday(days: Ints, code: str | None) -> Mask:
    """Whether each day is a public holiday; none is, without a calendar."""
    return _each_day(days, code, lambda calendar, day: day in calendar)


def is_make_up_workday(days: Ints, code: str | None) -> Mask:
    """Whether each is a weekend day that is worked, as in China around its long holidays."""
    return _each_day(
        days, code, lambda on, day: on.is_working_day(day) and day.weekday() in on.weekend
    )


def is_day_off(days: Ints, code: str | None) -> Mask:
    """Whether each is a holiday, or a Saturday or Sunday that is not worked."""
    return ((weekday(days) >= 5) & ~is_make_up_workday(days, code)) | is_holiday(days, code)


def _each_day(
    days: Ints, code: str | None, test: Callable[[holidays.HolidayBase, date], bool]
) -> Mask:
    if code is None:
        return np.zeros(days.shape, bool)
    distinct, inverse = np.unique(days, return_inverse=True)
    dates = [date(1970, 1, 1) + timedelta(days=day) for day in distinct.tolist()]
    return np.array([test(holiday_calendar(code, day.year), day) for day in dates], bool)[inverse]
