"""Cut each input into pieces of about a day of one run, and measure how each behaves."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from winnow.schemas.durations import DAY, HOUR, MINUTE
from winnow.timeline.arrays import (
    Floats,
    Ints,
    differs_from_last,
    first_known,
    lagged,
    mean_known,
    or_zero,
    quantiles_known,
)
from winnow.timeline.grid import Grid
from winnow.timeline.stamps import NONE
from winnow.timeline.track import Track

_ONE_RUN_SECONDS = 10 * MINUTE
"""Values that arrive with no longer pause than this are one run."""
_FEWEST_VALUES = 4


@dataclass(frozen=True)
class Pieces:
    """In order of arrival. Arrays are (pieces,), with NaN for what cannot be measured.

    An input with a value a day or fewer is `slow`. Each of its values is a piece.
    """

    slow: bool
    of_version: Ints
    """Which piece each of the track's versions is in, (versions,)."""
    start: Ints
    low: Floats
    level: Floats
    high: Floats
    """These three are its quartiles, so that a spike of a few hours moves none."""
    rough: Floats
    """The upper quartile of the steps from one value to the next."""
    jump: Floats
    """The largest such step."""
    seam: Floats
    """How far it begins from what was last said of that time, or of the time before."""
    at_seam: Floats
    """The smaller in size of the two values that meet there."""
    shift: Floats
    """How far it lies from the same times a day earlier."""
    still: Floats
    """The longest that it holds one value, in hours."""
    repeats: Floats
    """1 where it is a copy of the day before, and else 0."""
    by_hour: Floats
    """Its mean at each local hour, less its mean, (pieces, 24)."""

    @cached_property
    def log_rough(self) -> Floats:
        """The logarithm of roughness; NaN for a piece that mostly holds its value."""
        return np.log(np.where(self.rough > 0, self.rough, np.nan))

    @cached_property
    def size(self) -> Floats:
        """How far from 0 the further of its outer quartiles is."""
        return np.maximum(abs(self.low), abs(self.high))


def cut(tracks: Mapping[str, Track], grid: Grid) -> dict[str, Pieces]:
    """The pieces of each track, which must have at least one value.

    A source's values mostly come together. Those are cut together, for the cost of one.
    """
    together = defaultdict(list)
    for name, track in tracks.items():
        together[track.time.tobytes(), track.available_at.tobytes()].append(name)
    found: dict[str, Pieces] = {}
    for names in together.values():
        values = np.array([tracks[name].value for name in names])
        found |= zip(names, _cut_together(tracks[names[0]], values, grid), strict=True)
    return {name: found[name] for name in tracks}


def _cut_together(track: Track, inputs: Floats, grid: Grid) -> Iterator[Pieces]:
    """`inputs` is (inputs, versions), with this track's times. So is the first axis of the rest."""
    spacing, slow = track.spacing, track.spacing >= DAY - HOUR
    order, run, piece = _layout(track, grid, slow)
    time, value, known_at = track.time[order], inputs[:, order], track.available_at[order]
    first = differs_from_last(piece).nonzero()[0]
    place = np.arange(len(piece)) - first[piece]
    stamps, width = track.stamps, max(2, place.max() + 1)

    def values_of(versions: Ints) -> Floats:
        return np.where(versions == NONE, np.nan, inputs[:, versions])

    def table(values: Floats) -> Floats:
        """As (inputs, pieces, places)."""
        rows = np.full((len(inputs), len(first), width), np.nan)
        rows[:, piece, place] = values
        return rows

    values, count = table(value), np.bincount(piece)
    low, level, high = quantiles_known(values, (0.25, 0.5, 0.75))
    steps, measurable = abs(np.diff(values)), np.where(count >= _FEWEST_VALUES, 1, np.nan)
    rough, jump = quantiles_known(steps, (0.75, 1)) * measurable

    arrived = np.maximum.reduceat(known_at, first)
    begun, opening = np.minimum.reduceat(known_at, first), value[:, first]
    opens_run = differs_from_last(run[first])
    revised = values_of(np.where(opens_run, stamps.at(time[first], begun - 1), NONE))
    then, version = stamps.nearest(time[first] - 1, arrived, 3 * spacing, -1)
    before = values_of(version)
    earlier = values_of(stamps.nearest(then - 1, arrived, 3 * spacing, -1)[1])
    # A storm may be rising on both sides of a seam.
    rose, rises = before - earlier, values[..., 1] - values[..., 0]
    slope = np.maximum(np.minimum(rose, rises), np.minimum(np.maximum(rose, rises), 0))
    step = first_known(opening - revised, opening - before)
    slope = np.where(np.isnan(revised), or_zero(slope), 0)
    seam = np.minimum(abs(step), abs(step - slope))
    at_seam = np.minimum(abs(opening), abs(first_known(revised, before)))
    change = table(value - values_of(stamps.at(time - DAY, arrived[piece])))
    shift = abs(first_known(quantiles_known(change, (0.5,))[0], level - lagged(level)))
    repeats = ((change == 0).sum(axis=2) == count) * (jump > 0) * measurable

    stretch = np.cumsum(differs_from_last(value) | (place == 0)).reshape(value.shape)
    longest = np.maximum.reduceat(np.bincount(stretch.ravel())[stretch], first, axis=1)
    still = longest * spacing / HOUR * measurable
    cell, cells = 24 * piece + grid.wall(time) % DAY // HOUR, 24 * len(first)
    filled = np.bincount(cell, minlength=cells)
    sums = np.array([np.bincount(cell, own, cells) for own in value])
    hourly = (sums / np.where(filled, filled, np.nan)).reshape(len(inputs), -1, 24)
    by_hour = hourly - mean_known(hourly)[..., None]
    of_version = np.empty_like(piece)
    of_version[order] = piece
    measures = low, level, high, rough, jump, seam, at_seam, shift, still, repeats, by_hour
    return (Pieces(slow, of_version, time[first], *own) for own in zip(*measures, strict=True))


def _layout(track: Track, grid: Grid, slow: bool) -> tuple[Ints, Ints, Ints]:
    """The order in which to read the versions, and in that order each one's run and piece."""
    count = len(track.time)
    if slow:
        return np.arange(count), np.arange(count), np.arange(count)
    arrivals = np.sort(track.available_at)
    later_runs = arrivals[1:][arrivals[1:] - arrivals[:-1] > _ONE_RUN_SECONDS]
    run = later_runs.searchsorted(track.available_at, "right")
    if count < _FEWEST_VALUES * (run.max() + 1):  # Values that come one by one go by local days.
        return (
            np.arange(count),
            np.zeros(count, np.int64),
            np.unique(grid.day(track.time), return_inverse=True)[1],
        )
    order = np.argsort(run, kind="stable")
    run, time = run[order], track.time[order]
    opens = differs_from_last(run).nonzero()[0]
    since = time - time[opens][run]
    # A run's last few hours join the day before them.
    last_day = (np.maximum.reduceat(since, opens) - DAY // 2).clip(0) // DAY
    day = np.minimum(since // DAY, last_day[run])
    return order, run, (differs_from_last(run) | differs_from_last(day)).cumsum() - 1
