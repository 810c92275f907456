"""One quantity over time, with every version and when it became known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from winnow.schemas.durations import DAY, HOUR
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.timeline.stamps import Stamps


@dataclass(frozen=True)
class Track:
    """Versions sorted by time, and within one time from the first known to the last.

    Every look-up takes `as_of`, which broadcasts against `times`, and sees nothing later.
    """

    time: Ints
    available_at: Ints
    value: Floats

    @classmethod
    def empty(cls) -> "Track":
        """A quantity that nothing is known about."""
        return _EMPTY

    @classmethod
    def joined(cls, tracks: Sequence["Track"]) -> "Track":
        """The versions of all the tracks, which need not be sorted, in order."""
        time = np.concatenate([track.time for track in tracks])
        known_at = np.concatenate([track.available_at for track in tracks])
        order = np.lexsort((known_at, time))
        return cls(time[order], known_at[order], np.concatenate([t.value for t in tracks])[order])

    def where(self, keep: Mask | Ints) -> "Track":
        """Only these versions."""
        return Track(self.time[keep], self.available_at[keep], self.value[keep])

    def final(self) -> "Track":
        """The last version of each time."""
        return self._each_time(self.stamps.finals)

    def first(self) -> "Track":
        """The first version of each time."""
        return self._each_time(self.stamps.firsts)

    def at(self, times: ArrayLike, as_of: ArrayLike) -> Floats:
        """The value at exactly each time."""
        return self._or_missing[self.stamps.at(times, as_of)]

    def latest(self, times: ArrayLike, as_of: ArrayLike, within: int) -> tuple[Ints, Floats]:
        """The newest time at or before each one, at most `within` earlier, and its value."""
        found, versions = self.stamps.nearest(times, as_of, within, -1)
        return found, self._or_missing[versions]

    def holding(self, times: Ints, as_of: ArrayLike) -> Floats:
        """An hour's or a day's indicator is for that period. A month's holds until the next."""
        hold = self.spacing - 1 if self.spacing <= DAY else 3 * self.spacing + 30 * DAY
        return self.latest(times, as_of, hold)[1]

    def around(self, times: Ints, as_of: ArrayLike, gap: int = 6 * HOUR) -> Floats:
        """The value at each instant, interpolated over gaps of up to `gap`.

        Past the edge of a run, its last value holds for one of the run's own steps.
        """
        between = self.stamps.around(times, as_of, gap)
        before, after = self._or_missing[between.before], self._or_missing[between.after]
        return before + (after - before) * between.since / between.span

    @property
    def spacing(self) -> int:
        """The usual time from one value to the next, or an hour where that cannot be told."""
        return self.stamps.spacing

    @cached_property
    def stamps(self) -> Stamps:
        """What finds the version that a look-up wants."""
        blank = np.isnan(self.value)
        return Stamps(self.time, self.available_at, blank if blank.any() else None)

    @cached_property
    def _or_missing(self) -> Floats:
        """The values, and then the NaN that the version `NONE` picks."""
        return np.concatenate([self.value, [np.nan]])

    def _each_time(self, versions: Ints) -> "Track":
        return self if len(versions) == len(self.time) else self.where(versions)


_EMPTY = Track(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))


def share_stamps(tracks: Mapping[str, Track]) -> None:
    """Let tracks whose versions came together do the work of a look-up only once."""
    seen: dict[tuple[bytes, bytes], Stamps] = {}
    for track in tracks.values():
        if track.stamps.blank is None:
            when = track.time.tobytes(), track.available_at.tobytes()
            vars(track)["stamps"] = seen.setdefault(when, track.stamps)
