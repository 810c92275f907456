"""Weekdays and public holidays of local days."""

from datetime import date, timedelta
from functools import cache

import holidays
import numpy as np

from winnow.timeline.arrays import Ints, Mask


@cache
def holiday_calendar(code: str) -> holidays.HolidayBase:
    """The calendar of "CN" or "AU-VIC". Raises ValueError for one that is not known."""
    country, _, region = code.partition("-")
    try:
        return holidays.country_holidays(country, subdiv=region or None)
    except NotImplementedError:
        raise ValueError(
            f'{code!r} is not a known calendar. Use an ISO code such as "CN" or "AU-VIC"'
        ) from None


def weekday(days: Ints) -> Ints:
    """0 for Monday to 6 for Sunday."""
    return (days + 3) % 7


def is_holiday(days: Ints, code: str | None) -> Mask:
    """Whether each day is a public holiday; none is, without a calendar."""
    if code is None:
        return np.zeros(days.shape, bool)
    distinct, inverse = np.unique(days, return_inverse=True)
    calendar = holiday_calendar(code)
    dates = (date(1970, 1, 1) + timedelta(days=day) for day in distinct.tolist())
    return np.array([day in calendar for day in dates], bool)[inverse]
