"""Which days of earlier years a day is like, and how much."""

from typing import NamedTuple

import numpy as np

from winnow.timeline.arrays import Floats, Ints, or_zero
from winnow.timeline.calendars import Calendar, weekday

_YEARS_BACK = np.array([365, 730])
_AROUND = np.arange(-42, 43)
"""In days from the same date. The Spring Festival moves by up to a month."""
_SEASON_DAYS = 14
_HOLIDAYS_FELT_DAYS = (1.5, 12.0)
"""How far one holiday's effect reaches, and how far that of a long run of them."""
_OTHER_KIND, _OTHER_DAY_OFF, _OTHER_WORKDAY = 8.0, 2.0, 0.7
"""The log of a weight falls by these if only one day is off, or if their weekdays differ."""
_NEAR_DAYS, _FEWEST_NEAR = 7, 5
"""A year says nothing of a date unless it has this many days within a week of it."""


class LikeDays(NamedTuple):
    """For each earlier year and each of some consecutive days, the days that it is compared with.

    Both arrays are (years, days, others). `rows` numbers the days from the first.
    """

    rows: Ints
    weights: Floats

    @classmethod
    def of(cls, calendar: Calendar, days: Ints) -> "LikeDays":
        """Those near the date, of the same kind, and placed alike among holidays, count most.

        So a holiday that moves, and the slow weeks around it, are followed.
        """
        rows = np.arange(len(days))[:, None] - _YEARS_BACK[:, None, None] + _AROUND
        exists, rows = rows >= 0, rows.clip(0)
        margin = np.arange(days[0] + _AROUND[0], days[-1] + _AROUND[-1] + 1)
        holidays = calendar.is_holiday(margin).astype(float)
        distance = 2 * np.log1p((_AROUND / _SEASON_DAYS) ** 2 / 2)
        for felt in _HOLIDAYS_FELT_DAYS:
            for side in (_AROUND >= 0, _AROUND <= 0):
                near = np.correlate(holidays, side * np.exp(-abs(_AROUND) / felt))
                distance = distance + (near[:, None] - near[rows]) ** 2
        off, day_of_week = calendar.is_day_off(days), weekday(days)
        other_weekday = np.where(off, _OTHER_DAY_OFF, _OTHER_WORKDAY)[:, None]
        distance += _OTHER_KIND * (off[:, None] != off[rows])
        distance += other_weekday * (day_of_week[:, None] != day_of_week[rows])
        return cls(rows, np.exp(-distance.clip(max=50)) * exists)

    def mean(self, table: Floats, wanted: Ints) -> Floats:
        """Each year's mean of `table` (days, columns) for some rows, (years, wanted, columns).

        NaN where that year has too few values around the date.
        """
        rows, weights = self.rows[:, wanted], self.weights[:, wanted]
        known = np.isfinite(table)[rows] & (weights > 0)[..., None]
        total = np.einsum("ywo,ywoc->ywc", weights, known)
        enough = known[:, :, abs(_AROUND) <= _NEAR_DAYS].sum(axis=2) >= _FEWEST_NEAR
        sums = np.einsum("ywo,ywoc->ywc", weights, or_zero(table)[rows])
        return sums / np.where(enough, total, np.nan)
