"""How long a file's rows are, where that changes within it."""

from dataclasses import dataclass

import numpy as np

from winnow.schemas.durations import DAY, HOUR, MINUTE
from winnow.timeline.arrays import Ints, differs_from_last
from winnow.timeline.resample import STEADY_READINGS

SLOTS_A_DAY = (24, 48, 96, 144, 288)
_SHORTEST_STRETCH = 90 * MINUTE
_UNTIL_SPARSE_ROWS_COUNT = 7 * DAY
"""Feeds mostly get finer with time. Rows that get sparser are likelier to be gaps."""


@dataclass(frozen=True)
class Cadence:
    """From each time in `since` on, rows are so many `seconds` long."""

    since: Ints
    seconds: Ints

    @classmethod
    def of(cls, stamps: Ints) -> "Cadence | None":
        """Only a spacing that is kept up like clockwork counts, and only a change that lasts."""
        times = np.sort((stamps + MINUTE // 2) // MINUTE) * MINUTE
        times = times[differs_from_last(times)]
        gaps = np.diff(times)
        firsts = np.flatnonzero(differs_from_last(gaps))
        rows, seconds = np.diff(firsts, append=len(gaps)), gaps[firsts]
        is_steady = (rows >= STEADY_READINGS) & (rows * seconds >= _SHORTEST_STRETCH)
        steady = firsts[is_steady & (HOUR % seconds == 0)]
        return cls._lasting(times[steady], gaps[steady], times[-1]) if len(steady) else None

    @classmethod
    def of_slots(cls, midnights: Ints, slots: Ints) -> "Cadence | None":
        """Where days of 24 numbered periods give way to days of 96, or the like."""
        days, day = np.unique(midnights, return_inverse=True)
        np.maximum.at(last := np.zeros(len(days), np.int64), day, slots)
        count = np.zeros(len(days), np.int64)
        for whole in SLOTS_A_DAY:
            count[abs(last - whole) <= whole // 24] = whole
        # One day alone may only be unfinished.
        steady = np.flatnonzero((count[:-1] > 0) & (count[:-1] == count[1:]))
        if len(days) > 2 and count[-1] > count[:-1].max() > 0:
            steady = np.append(steady, len(days) - 1)
        found = cls._lasting(days[steady], DAY // count[steady], days[-1]) if len(steady) else None
        return found if found and len(found.since) > 1 else None

    @classmethod
    def _lasting(cls, since: Ints, seconds: Ints, end: int) -> "Cadence | None":
        """From steady stretches. One that gives way to the cadence before it again was gaps."""
        changes = differs_from_last(seconds)
        since, seconds = since[changes], seconds[changes]
        if seconds[-1] > seconds.min() and end - since[-1] < _UNTIL_SPARSE_ROWS_COUNT:
            return cls._lasting(since[:-1], seconds[:-1], since[-1]) if len(since) > 2 else None
        count = int((seconds == seconds[-1]).argmax()) + 1
        if (count == 1 < len(seconds)) or len(set(np.sign(np.diff(seconds[:count])))) > 1:
            return None
        return cls(since[:count], seconds[:count])

    def at(self, stamps: Ints, end: bool) -> Ints:
        """The length of the rows that start at these times, or that `end` there."""
        stretch = self.since.searchsorted(stamps, "left" if end else "right") - 1
        return self.seconds[stretch.clip(0)]
