"""Weekends, public holidays and make-up workdays of local days."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache

import numpy as np
from holidays import HolidayBase, country_holidays

from winnow.schemas.series import Series
from winnow.timeline.arrays import Ints, Mask

_DECREED_EACH_YEAR = ("CN",)
"""Countries that move weekends in every year, so that a year without any is not yet known."""


@cache
def holiday_calendar(code: str, year: int = 2025) -> HolidayBase:
    """The calendar of "CN" or "AU-VIC". Raises ValueError for one that is not known.

    Its names are in English, where it has them, whatever this machine's locale is.
    """
    country, _, region = code.partition("-")
    # With its neighbours, since a year's make-up workdays can belong to the next one's holiday.
    years = range(year - 1, year + 2)
    try:
        return country_holidays(country, region or None, years, language="en_US")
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


@dataclass(frozen=True)
class Calendar:
    """A country's days off, amended by a series' own dates. Days are counted from 1970."""

    code: str | None = None
    holidays: tuple[date, ...] = ()
    workdays: tuple[date, ...] = ()

    @classmethod
    def of(cls, series: Series) -> "Calendar":
        """As its settings say."""
        return cls(series.calendar, series.holidays, series.workdays)

    def is_weekend(self, days: Ints) -> Mask:
        """By the country's own week at the time; without a country, Saturday and Sunday."""
        if self.code is None:
            return weekday(days) >= 5
        return self._each_day(days, lambda calendar, day: calendar.is_weekend(day))

    def is_holiday(self, days: Ints) -> Mask:
        """Whether each day is a public holiday, or one of the series' own."""
        public = self._each_day(days, lambda calendar, day: day in calendar)
        return (public | _among(days, self.holidays)) & ~_among(days, self.workdays)

    def is_make_up_workday(self, days: Ints) -> Mask:
        """Whether each is a weekend day that is worked, as in China around its long holidays."""
        decreed = self._each_day(days, lambda calendar, day: day in calendar.weekend_workdays)
        worked = (decreed | _among(days, self.workdays)) & ~_among(days, self.holidays)
        return worked & self.is_weekend(days) if worked.any() else worked

    def is_day_off(self, days: Ints) -> Mask:
        """Whether each is a holiday, or a weekend day that is not worked."""
        return (self.is_weekend(days) & ~self.is_make_up_workday(days)) | self.is_holiday(days)

    def lacks_make_up_days(self, year: int) -> bool:
        """Whether the country decrees them, and neither the library nor the settings have any."""
        if self.code is None or not self.code.startswith(_DECREED_EACH_YEAR):
            return False
        known = *holiday_calendar(self.code, year).weekend_workdays, *self.workdays
        return all(day.year != year for day in known)

    def _each_day(self, days: Ints, test: Callable[[HolidayBase, date], bool]) -> Mask:
        if self.code is None:
            return np.zeros(days.shape, bool)
        distinct, inverse = np.unique(days, return_inverse=True)
        dates = [date(1970, 1, 1) + timedelta(days=day) for day in distinct.tolist()]
        found = [test(holiday_calendar(self.code, day.year), day) for day in dates]
        return np.array(found, bool)[inverse]


def _among(days: Ints, dates: tuple[date, ...]) -> Mask:
    return (
        np.isin(days, [day_number(day) for day in dates]) if dates else np.zeros(days.shape, bool)
    )
