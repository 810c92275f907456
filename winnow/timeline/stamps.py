"""Find which version of a quantity was known, from the times alone.

A source's values mostly come together, so their tracks share one `Stamps` and its work.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from winnow.schemas.durations import HOUR
from winnow.timeline.arrays import Ints, Mask, differs_from_last

NONE = -1
"""The number of the version, where a look-up finds none."""
# A version's rank and availability share one int64, so an as-of join is one binary search.
_SPAN, _ZERO = 1 << 35, 1 << 34


class Between(NamedTuple):
    """Instants as lying `since` seconds along the `span` from one version to another."""

    before: Ints
    after: Ints
    since: Ints
    span: Ints


class Stamps:
    """Versions sorted by time, and within one time from the first known to the last.

    A look-up gives version numbers. Its `as_of` broadcasts against its `times`, and it sees nothing
    that became known later. A version that is `blank` hides those before it, and is never found.
    """

    def __init__(self, time: Ints, available_at: Ints, blank: Mask | None = None) -> None:
        self.time, self.available_at, self.blank = time, available_at, blank
        self._last_around: tuple[object, Between] | None = None

    @cached_property
    def firsts(self) -> Ints:
        """The first version of each time."""
        return differs_from_last(self.time).nonzero()[0]

    @cached_property
    def finals(self) -> Ints:
        """The last version of each time."""
        return np.append(self.firsts, len(self.time))[1:] - 1

    @cached_property
    def spacing(self) -> int:
        """The usual time from one value to the next, or an hour where that cannot be told."""
        steps = np.sort(self._times[1:] - self._times[:-1])
        return (
            int(steps[(len(steps) - 1) // 2] + steps[len(steps) // 2]) // 2 if len(steps) else HOUR
        )

    def at(self, times: ArrayLike, as_of: ArrayLike) -> Ints:
        """The version of exactly each time."""
        times = _spread(times, as_of)
        if not len(self.time):
            return np.full(times.shape, NONE)
        rank = np.minimum(self._times.searchsorted(times), len(self._times) - 1)
        versions = np.where(self._times[rank] == times, self.finals[rank], NONE)
        if (early := self._too_early(versions, as_of)) is not None:
            versions[early] = self._version(rank[early], _spread(as_of, times)[early])
        return versions

    def nearest(
        self, times: ArrayLike, as_of: ArrayLike, within: int, direction: int
    ) -> tuple[Ints, Ints]:
        """The nearest known time at or before (-1) or after (1) each one, and its version.

        Where there is none `within` that many seconds, it is the time itself and NONE.
        """
        times = _spread(times, as_of)
        if not len(self.time):
            return times, np.full(times.shape, NONE)
        rank = self._times.searchsorted(times, "right" if direction < 0 else "left")
        rank -= direction < 0
        found = self._times.take(rank, mode="clip")
        gap = (found - times) * direction
        near = (gap >= 0) & (gap <= within)
        found = np.where(near, found, times)
        versions = np.where(near, self.finals.take(rank, mode="clip"), NONE)
        if (early := self._too_early(versions, as_of)) is not None:
            found[early], versions[early] = self._nearest_known(
                times[early], rank[early], _spread(as_of, times)[early], within, direction
            )
        return found, versions

    def around(self, times: ArrayLike, as_of: ArrayLike, gap: int) -> Between:
        """The versions on both sides of each instant, where they are at most `gap` apart.

        Past the edge of a run, its last version holds for one of the run's own steps.
        """
        times = _spread(times, as_of)
        known_by = None if self._is_whole(as_of) else _spread(as_of, times).tobytes()
        question = times.shape, times.tobytes(), known_by, gap
        if (last := self._last_around) and last[0] == question:  # Each track asks it in turn.
            return last[1]
        left, before = self.nearest(times, as_of, gap, -1)
        right, after = self.nearest(times, as_of, gap, 1)
        since, span, hold = times - left, right - left, min(self.spacing, gap // 2)
        apart = (before == NONE) | (after == NONE) | (span > gap)
        if apart.any():
            edge = np.where(right - times < hold, after, NONE)
            edge = np.where((since <= hold) & (before != NONE), before, edge)
            before, after = np.where(apart, edge, before), np.where(apart, edge, after)
        self._last_around = question, (found := Between(before, after, since, np.maximum(span, 1)))
        return found

    @cached_property
    def _times(self) -> Ints:
        return self.time[self.firsts]

    @cached_property
    def _keys(self) -> Ints:
        rank = differs_from_last(self.time).cumsum() - 1
        return rank * _SPAN + self.available_at + _ZERO

    @cached_property
    def _frontier(self) -> Ints:
        """For each time, when it or any later time was first known."""
        return np.minimum.accumulate(self.available_at[self.firsts][::-1])[::-1]

    @cached_property
    def _whole_from(self) -> float:
        """From when each time has its final version. A forecast looks up nothing earlier."""
        return int(self.available_at.max()) if len(self.time) and self.blank is None else np.inf

    def _is_whole(self, as_of: ArrayLike) -> bool:
        if isinstance(as_of, int):
            return as_of >= self._whole_from
        return bool(len(self.time) and (np.asarray(as_of) >= self._whole_from).all())

    def _too_early(self, finals: Ints, as_of: ArrayLike) -> Mask | None:
        """Which of these final versions a look-up may not have. None where it may have all."""
        if self._is_whole(as_of):
            return None
        early = self.available_at[finals] > np.asarray(as_of)
        early = (early if self.blank is None else early | self.blank[finals]) & (finals != NONE)
        return early if early.any() else None

    def _version(self, rank: Ints, as_of: Ints) -> Ints:
        """The last one known of the time of each rank."""
        found = self._keys.searchsorted(rank * _SPAN + as_of + _ZERO, "right") - 1
        known = found >= self.firsts[rank]
        return np.where(known if self.blank is None else known & ~self.blank[found], found, NONE)

    def _nearest_known(
        self, times: Ints, rank: Ints, as_of: Ints, within: int, direction: int
    ) -> tuple[Ints, Ints]:
        """Walk on from the time of each rank until one is known. All arrays are (n,)."""
        found, versions = times.copy(), np.full(len(times), NONE)
        newest = self._frontier.searchsorted(as_of, "right") - 1
        rank = np.minimum(rank, newest) if direction < 0 else rank
        rows = np.arange(len(times))
        while len(rows := rows[(rank[rows] >= 0) & (rank[rows] <= newest[rows])]):
            rows = rows[abs(self._times[rank[rows]] - times[rows]) <= within]
            versions[rows] = self._version(rank[rows], as_of[rows])
            missing = versions[rows] == NONE
            found[rows[~missing]] = self._times[rank[rows[~missing]]]
            rows = rows[missing]
            rank[rows] += direction
        return found, versions


def _spread(times: ArrayLike, others: ArrayLike) -> Ints:
    """The times in the shape that they and the others broadcast to."""
    times = np.asarray(times, np.int64)
    shape = np.broadcast(times, others).shape
    return times if times.shape == shape else np.broadcast_to(times, shape)
