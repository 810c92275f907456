"""A farm's capacity over time."""

from datetime import date

import numpy as np
from numpy.typing import ArrayLike

from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats
from winnow.timeline.grid import Grid


def capacity_mw(series: Series, times: ArrayLike) -> Floats:
    """The installed capacity at each time. Before its first date, the first figure holds."""
    assert series.capacity_mw is not None
    dates = sorted(series.capacity_mw)
    since = [(day - date(1970, 1, 1)).days for day in dates[1:]]
    sizes = np.array([series.capacity_mw[day] for day in dates])
    return sizes[np.searchsorted(since, Grid.of(series).day(times), side="right")]
