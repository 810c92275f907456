"""From a meter's running count to the mean power between two of its readings."""

from collections import defaultdict
from collections.abc import Hashable

import numpy as np

from winnow.feeds.labels import Labels
from winnow.schemas.durations import HOUR
from winnow.timeline.arrays import Floats, Ints, Mask

_LONGEST_STEPS = 1.5
"""Over a longer gap, the count does not tell when the energy flowed."""


class Counters:
    """The counts of a feed's meters. All its files are read once to fill it, and then again."""

    def __init__(self) -> None:
        self._counts: dict[Hashable, dict[int, float]] = defaultdict(dict)
        self._rises: dict[Hashable, dict[int, tuple[int, float]]] | None = None

    @property
    def is_filling(self) -> bool:
        """Whether this is the first reading, in which no row has a figure yet."""
        return self._rises is None

    def close(self) -> None:
        """End the first reading."""
        self._rises = {meter: _rises(counts) for meter, counts in self._counts.items()}

    def power(
        self, meters: Labels[Hashable], times: Ints, counts_mwh: Floats, steps: Ints, rows: Mask
    ) -> Floats:
        """The mean MW from each time to its meter's next reading; NaN where that is not known."""
        power = np.full(len(times), np.nan)
        for row in np.flatnonzero(rows & ~np.isnan(counts_mwh)).tolist():
            if self._rises is None:
                self._counts[meters[row]][times.item(row)] = counts_mwh.item(row)
            elif rise := self._rises.get(meters[row], {}).get(times.item(row)):
                seconds, mwh = rise
                if seconds <= _LONGEST_STEPS * steps[row]:
                    power[row] = round(mwh * HOUR / seconds, 9)
        return power


def _rises(counts: dict[int, float]) -> dict[int, tuple[int, float]]:
    """By each time, the seconds until the next reading and the count's rise, if that is sound."""
    times = sorted(counts)
    values = np.array([counts[time] for time in times])
    rises = np.diff(values)
    # A fall is a reset. Where the count then leaps back, it was one bad reading.
    leaps_back = np.zeros(len(rises), bool)
    highest = np.maximum.accumulate(values)
    leaps_back[1:] = (values[1:-1] < highest[:-2] / 2) & (values[2:] >= highest[:-2])
    is_sound = (rises >= 0) & ~leaps_back
    found = zip(times, np.diff(times).tolist(), rises.tolist(), is_sound.tolist(), strict=False)
    return {time: (seconds, rise) for time, seconds, rise, sound in found if sound}
