"""A series' intervals and local days."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from winnow.schemas.durations import DAY, parse_duration
from winnow.schemas.series import Series
from winnow.timeline.arrays import Ints

_MONTHS = {"1mo": 1, "1y": 12}


@cache
def _offsets(timezone: str) -> tuple[Ints, Ints]:
    """When each of a zone's offsets from UTC begins, and that offset.

    pandas needs a third of a millisecond for any conversion, and a step makes dozens.
    """

    def offset(times: Ints) -> Ints:
        utc = pd.DatetimeIndex(times.astype("datetime64[s]"), tz="UTC")
        return utc.tz_convert(timezone).tz_localize(None).asi8 - times

    days = np.arange(-70 * 365, 110 * 365, dtype=np.int64) * DAY
    daily = offset(days)
    changes = np.flatnonzero(np.diff(daily))
    before, after = days[changes], days[changes + 1]
    while (after - before > 1).any():
        middle = (before + after) // 2
        changed = offset(middle) != daily[changes]
        before, after = np.where(changed, before, middle), np.where(changed, middle, after)
    return np.r_[np.iinfo(np.int64).min, after], np.r_[daily[0], daily[changes + 1]]


@dataclass(frozen=True)
class Grid:
    """Intervals of one resolution in one time zone. A day is its number of days since 1970."""

    timezone: str
    resolution: str

    @classmethod
    def of(cls, series: Series) -> "Grid":
        """The grid of a series. Without a resolution, each second is an interval."""
        return _shared(series.timezone, series.resolution or "1s")

    @cached_property
    def months(self) -> int:
        """Months in an interval, or 0 where intervals have a fixed length."""
        return _MONTHS.get(self.resolution, 0)

    @cached_property
    def step(self) -> int:
        """Seconds in an interval; for months and years, at the most."""
        return self.months * 31 * DAY or parse_duration(self.resolution)

    def wall(self, times: ArrayLike) -> Ints:
        """What the local clock shows, in seconds."""
        since, offset = _offsets(self.timezone)
        times = np.asarray(times, dtype=np.int64)
        return times + offset[since.searchsorted(times, "right") - 1]

    def instant(self, wall: ArrayLike, second: bool = False) -> Ints:
        """When the local clock shows `wall`.

        A repeated time is its first pass, unless `second`. A skipped one moves on by the change.
        """
        wall = np.asarray(wall, dtype=np.int64)
        since, offset = _offsets(self.timezone)
        before, after = (since.searchsorted(near, "right") - 1 for near in (wall - DAY, wall + DAY))
        early, late = wall - offset[before], wall - offset[after]
        if (before == after).all():
            return early
        early_fits, late_fits = self.wall(early) == wall, self.wall(late) == wall
        return np.where(late_fits & (second | ~early_fits), late, early)

    def day(self, times: ArrayLike) -> Ints:
        """The local day of each time."""
        return self.wall(times) // DAY

    def month(self, times: ArrayLike) -> Ints:
        """The local month of each time, counted from January 1970."""
        return np.asarray(self.wall(times), "datetime64[s]").astype("datetime64[M]").astype(int)

    def slot(self, times: ArrayLike) -> Ints:
        """Which interval of a 24-hour local day each time is in."""
        return self.wall(times) % DAY // self.step

    def at(self, days: ArrayLike, clock: int = 0) -> Ints:
        """When the local clock shows `clock` on each day."""
        return self.instant(np.asarray(days, dtype=np.int64) * DAY + clock)

    def days_earlier(self, times: ArrayLike, days: ArrayLike) -> Ints:
        """The same time on the local clock, some days before."""
        return self.instant(self.wall(times) - np.asarray(days, dtype=np.int64) * DAY)

    def floor(self, times: ArrayLike) -> Ints:
        """The start of the interval that holds each time."""
        if self.months:
            return self._month_start(self.month(times) // self.months * self.months)
        return np.asarray(times, dtype=np.int64) - self.wall(times) % self.step

    def shift(self, starts: ArrayLike, intervals: ArrayLike) -> Ints:
        """The starts that are some intervals later."""
        intervals = np.asarray(intervals, dtype=np.int64)
        if self.months:
            return self._month_start(self.month(starts) + intervals * self.months)
        return np.asarray(starts, dtype=np.int64) + intervals * self.step

    def between(self, first: int, end: int) -> Ints:
        """The starts of the intervals from the one that holds `first`, up to `end`."""
        start = int(self.floor(first))
        shortest = self.months * 28 * DAY or self.step
        starts = self.shift(start, np.arange(max(0, end - start) // shortest + 1))
        return starts[starts < end]

    def count(self, first: int, last: int) -> int:
        """How many intervals there are from one start to another, with both."""
        if self.months:
            return int(self.month(last) - self.month(first)) // self.months + 1
        return (last - first) // self.step + 1

    def _month_start(self, months: Ints) -> Ints:
        return self.instant(np.asarray(months, "datetime64[M]").astype("datetime64[s]").astype(int))


_shared = cache(Grid)
