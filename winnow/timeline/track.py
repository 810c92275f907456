"""One quantity over time, with every version and when it became known."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from winnow.schemas.durations import DAY, HOUR
from winnow.timeline.arrays import Floats, Ints, Mask

# A version's rank and availability share one int64, so an as-of join is one binary search.
_SPAN, _ZERO = 1 << 35, 1 << 34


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
        return cls(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))

    @classmethod
    def joined(cls, tracks: Sequence["Track"]) -> "Track":
        """The versions of all the tracks, which need not be sorted, in order."""
        time = np.concatenate([track.time for track in tracks])
        known_at = np.concatenate([track.available_at for track in tracks])
        order = np.lexsort((known_at, time))
        return cls(time[order], known_at[order], np.concatenate([t.value for t in tracks])[order])

    def where(self, keep: Mask) -> "Track":
        """Only these versions."""
        return Track(self.time[keep], self.available_at[keep], self.value[keep])

    def final(self) -> "Track":
        """The last version of each time."""
        return self.where(np.diff(self.time, append=np.iinfo(np.int64).max // 2) != 0)

    def first(self) -> "Track":
        """The first version of each time."""
        return self.where(self._opens)

    def at(self, times: ArrayLike, as_of: ArrayLike) -> Floats:
        """The value at exactly each time."""
        times, as_of = np.broadcast_arrays(times, as_of)
        if not len(self.time):
            return np.full(times.shape, np.nan)
        rank = np.searchsorted(self._times, times).clip(max=len(self._times) - 1)
        return np.where(self._times[rank] == times, self._version(rank, as_of), np.nan)

    def latest(self, times: ArrayLike, as_of: ArrayLike, within: int) -> tuple[Ints, Floats]:
        """The newest time at or before each one, at most `within` earlier, and its value."""
        return self._nearest(times, as_of, within, -1)

    def holding(self, times: Ints, as_of: ArrayLike) -> Floats:
        """An hour's or a day's indicator is for that period. A month's holds until the next."""
        hold = self.spacing - 1 if self.spacing <= DAY else 3 * self.spacing + 30 * DAY
        return self.latest(times, as_of, hold)[1]

    def around(self, times: Ints, as_of: ArrayLike, gap: int = 6 * HOUR) -> Floats:
        """The value at each instant, interpolated over gaps of up to `gap`.

        Past the edge of a run, its last value holds for one of the run's own steps.
        """
        left, before = self._nearest(times, as_of, gap, -1)
        right, after = self._nearest(times, as_of, gap, 1)
        since, until = times - left, right - times
        between = before + (after - before) * since / np.maximum(right - left, 1)
        hold = min(self.spacing, gap // 2)
        edge = np.where(since <= hold, before, np.nan)
        edge = np.where(np.isnan(edge) & (until < hold), after, edge)
        return np.where(np.isfinite(between) & (right - left <= gap), between, edge)

    @cached_property
    def spacing(self) -> int:
        """The usual time from one value to the next, or an hour where that cannot be told."""
        return int(np.median(np.diff(self._times))) if len(self._times) > 1 else HOUR

    @cached_property
    def _opens(self) -> Mask:
        return np.diff(self.time, prepend=-_SPAN) != 0

    @cached_property
    def _times(self) -> Ints:
        return self.time[self._opens]

    @cached_property
    def _keys(self) -> Ints:
        return (np.cumsum(self._opens) - 1) * _SPAN + self.available_at + _ZERO

    @cached_property
    def _frontier(self) -> Ints:
        """For each time, when it or any later time was first known."""
        return np.minimum.accumulate(self.available_at[self._opens][::-1])[::-1]

    @cached_property
    def _finals(self) -> Floats:
        return self.final().value

    @cached_property
    def _whole_from(self) -> float:
        """From when each time has its final value. A forecast looks up nothing earlier."""
        whole = len(self.time) and np.isfinite(self.value).all()
        return self.available_at.max() if whole else np.inf

    def _is_whole(self, as_of: ArrayLike) -> bool:
        return bool((np.asarray(as_of) >= self._whole_from).all())

    def _version(self, rank: Ints, as_of: Ints) -> Floats:
        if self._is_whole(as_of):
            return self._finals[rank]
        found = np.searchsorted(self._keys, rank * _SPAN + as_of + _ZERO, side="right") - 1
        known = (found >= 0) & (self._keys[found] // _SPAN == rank)
        return np.where(known, self.value[found], np.nan)

    def _nearest(
        self, times: ArrayLike, as_of: ArrayLike, within: int, direction: int
    ) -> tuple[Ints, Floats]:
        shape = np.broadcast(times, as_of).shape
        if shape == np.shape(times) and self._is_whole(as_of):
            return self._nearest_final(np.asarray(times, np.int64), within, direction)
        wanted, known_by = (np.broadcast_to(array, shape).ravel() for array in (times, as_of))
        found, values = wanted.astype(np.int64), np.full(len(wanted), np.nan)
        newest = np.searchsorted(self._frontier, known_by, side="right") - 1
        if direction < 0:
            rank = np.minimum(np.searchsorted(self._times, wanted, side="right") - 1, newest)
        else:
            rank = np.searchsorted(self._times, wanted)
        rows = np.arange(len(wanted))
        while len(rows := rows[(rank[rows] >= 0) & (rank[rows] <= newest[rows])]):
            rows = rows[abs(self._times[rank[rows]] - wanted[rows]) <= within]
            values[rows] = self._version(rank[rows], known_by[rows])
            missing = np.isnan(values[rows])
            found[rows[~missing]] = self._times[rank[rows[~missing]]]
            rows = rows[missing]
            rank[rows] += direction
        return found.reshape(shape), values.reshape(shape)

    def _nearest_final(self, times: Ints, within: int, direction: int) -> tuple[Ints, Floats]:
        rank = self._times.searchsorted(times, "right" if direction < 0 else "left") - (
            direction < 0
        )
        found = self._times.take(rank, mode="clip")
        gap = (found - times) * direction
        near = (gap >= 0) & (gap <= within)
        return np.where(near, found, times), np.where(
            near, self._finals.take(rank, mode="clip"), np.nan
        )
