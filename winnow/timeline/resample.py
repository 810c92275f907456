"""Readings of any cadence, and of any number of turbines, on a series' own grid."""

from dataclasses import replace

import numpy as np

from winnow.schemas.durations import EVER, HOUR
from winnow.timeline.arrays import Floats, Ints
from winnow.timeline.facts import Facts
from winnow.timeline.grid import Grid
from winnow.timeline.track import Track

_ENOUGH_OF_AN_INTERVAL = 0.65
_NEIGHBOURS = 8
STEADY_READINGS = 20
"""So many at one spacing show a cadence."""


def on_grid(
    facts: Facts, name: str, grid: Grid, parts: int | None = None, mean: bool = False
) -> Track:
    """One field's mean over each interval. With `parts`, the sum over them, or their `mean`."""
    return with_share_reporting(facts, name, grid, parts, mean)[0]


def with_share_reporting(
    facts: Facts, name: str, grid: Grid, parts: int | None, mean: bool = False
) -> tuple[Track, Track]:
    """The same, and the share of the parts that reported, for each interval where some did not.

    Such an interval's sum is divided by that share, so that it can be set beside whole ones.
    """
    if parts is None:
        return _averaged(facts.track(name), grid), Track.empty()
    tracks = {part: _averaged(track, grid).final() for part, track in facts.part_tracks(name)}
    whole = tracks.pop(0, Track.empty())
    every = Track.joined([Track.empty(), *tracks.values()])
    if len(whole.time):  # A reading of the whole farm, which has no part, is better than a sum.
        every = every.where(~np.isin(every.time, whole.time))
    total, count = _totals(every.time, every.available_at, every.value, np.ones_like(every.time))
    share = np.minimum(count / parts, 1)
    summed = replace(total, value=total.value / (count if mean else share))
    return Track.joined([summed, whole]), replace(total, value=share).where(share < 1)


def _averaged(track: Track, grid: Grid) -> Track:
    if grid.months or grid.step == 1:
        return Track.joined([Track(grid.floor(track.time), track.available_at, track.value)])
    last = track.final()
    lasts = _durations(last.time, grid.step)
    first_start = grid.floor(last.time)
    if (lasts == grid.step).all() and (first_start == last.time).all():
        return track
    spans = (last.time + lasts - 1 - first_start) // grid.step + 1
    reading = np.arange(len(spans)).repeat(spans)
    start = grid.shift(
        first_start[reading], np.arange(spans.sum()) - (spans.cumsum() - spans)[reading]
    )
    since, until = last.time[reading], (last.time + lasts)[reading]
    overlap = np.minimum(until, start + grid.step) - np.maximum(since, start)
    # An hour's measurement was not known when the first of its quarters ended.
    known_at = last.available_at[reading]
    known_at = np.where(known_at >= since, np.maximum(known_at, until), known_at)
    total, covered = _totals(start, known_at, last.value[reading] * overlap, overlap)
    mean = Track(total.time, total.available_at, total.value / covered)
    return mean.where(covered >= _ENOUGH_OF_AN_INTERVAL * grid.step)


def _durations(times: Ints, step: int) -> Ints:
    """How long each reading stands for: the cadence around it, so that a gap stays a gap."""
    gaps = np.diff(times)
    if (gaps == step).all():
        return np.full(len(times), step)
    # The second shortest, so that one stray stamp does not set the cadence.
    usual = _second_least(np.pad(gaps, _NEIGHBOURS, mode="symmetric"))
    cadence = np.maximum(usual[: len(times)], usual[_NEIGHBOURS:])
    # Readings that are sparser than the grid are gaps, unless they keep it up like clockwork.
    run = np.cumsum(np.diff(gaps, prepend=0) != 0)
    steady = np.where((np.bincount(run)[run] >= STEADY_READINGS) & (gaps <= HOUR), gaps, step)
    cadence = np.where(
        cadence > step, np.maximum(np.r_[step, steady], np.r_[steady, step]), cadence
    )
    return np.minimum(cadence, np.r_[gaps, HOUR])


def _second_least(values: Ints) -> Ints:
    """Of each run of `_NEIGHBOURS` values, which is a power of two. Runs are joined in pairs."""
    least, second, width = values, np.full(len(values), EVER), 1
    while width < _NEIGHBOURS:
        left, right = least[:-width], least[width:]
        second = np.minimum(np.maximum(left, right), np.minimum(second[:-width], second[width:]))
        least, width = np.minimum(left, right), 2 * width
    return second


def _totals(time: Ints, known_at: Ints, values: Floats, weight: Ints) -> tuple[Track, Ints]:
    """The sums for each of some sorted times, known when the last of their terms was."""
    opens = np.unique(time, return_index=True)[1]
    total = Track(time[opens], np.maximum.reduceat(known_at, opens), np.add.reduceat(values, opens))
    return total, np.add.reduceat(weight, opens)
