"""How long a file's rows are, where that changes within it."""

from dataclasses import dataclass

import numpy as np

from winnow.schemas.durations import HOUR
from winnow.timeline.arrays import Ints, differs_from_last
from winnow.timeline.resample import STEADY_READINGS


@dataclass(frozen=True)
class Cadence:
    """From each time in `since` on, rows are so many `seconds` apart."""

    since: Ints
    seconds: Ints

    @classmethod
    def of(cls, stamps: Ints) -> "Cadence":
        """Only a spacing that is kept up like clockwork counts, so that a gap stays a gap."""
        times = np.unique(stamps)
        gaps = np.diff(times)
        firsts = np.flatnonzero(differs_from_last(gaps))
        is_long = np.diff(firsts, append=len(gaps)) >= STEADY_READINGS
        steady = firsts[is_long & (HOUR % gaps[firsts] == 0)]
        changes = steady[differs_from_last(gaps[steady])]
        return cls(times[changes], gaps[changes])

    def at(self, stamps: Ints, end: bool) -> Ints:
        """The length of the rows that start at these times, or that `end` there."""
        stretch = self.since.searchsorted(stamps, "left" if end else "right") - 1
        return self.seconds[stretch.clip(0)]
