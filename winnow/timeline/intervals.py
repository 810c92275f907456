"""One series' figures on another's intervals: the mean of finer ones, or a coarser one held."""

from math import gcd

import numpy as np

from winnow.timeline.arrays import Floats, Ints
from winnow.timeline.grid import Grid
from winnow.timeline.track import Track


def on_intervals(times: Ints, figures: Floats, own: Grid, starts: Ints, grid: Grid) -> Floats:
    """`figures` (n, ...) at the sorted starts `times` of `own`, for the `starts` of `grid`.

    An interval of which any part has no figure is NaN.
    """
    slices = starts[:, None]
    if not grid.months and own != grid:
        slices = own.floor(slices + np.arange(0, grid.step, gcd(own.step, grid.step)))
    if not len(times):
        return np.full((len(starts), *figures.shape[1:]), np.nan)
    rows = times.searchsorted(slices).clip(max=len(times) - 1)
    found = figures[rows].astype(float)
    found[times[rows] != slices] = np.nan
    return found.mean(axis=1)


def track_on_intervals(track: Track, own: Grid, starts: Ints, grid: Grid) -> Floats:
    """The same for the last version of each of a track's figures."""
    last = track.final()
    return on_intervals(last.time, last.value, own, starts, grid)
