"""A plant's capacity over time."""

import numpy as np
from numpy.typing import ArrayLike

from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Ints
from winnow.timeline.availability import limit_mw
from winnow.timeline.calendars import day_number
from winnow.timeline.grid import Grid
from winnow.timeline.history import History


def capacity_mw(series: Series, times: ArrayLike) -> Floats:
    """The installed capacity at each time. Before its first date, the first figure holds."""
    assert series.capacity_mw is not None
    dates = sorted(series.capacity_mw)
    if len(dates) == 1:
        return np.full(np.shape(times), float(series.capacity_mw[dates[0]]))
    since = [day_number(day) for day in dates[1:]]
    sizes = np.array([series.capacity_mw[day] for day in dates])
    return sizes[np.searchsorted(since, Grid.of(series).day(times), side="right")]


def running_mw(history: History, starts: Ints) -> Floats:
    """The capacity that maintenance and outages leave to each interval."""
    installed = capacity_mw(history.series, starts)
    return limit_mw(history.notices, False, starts, starts + history.grid.step, installed)


def curtailed_to_mw(history: History, starts: Ints) -> Floats:
    """The most that the grid will take in each interval; NaN where it sets no limit."""
    installed = capacity_mw(history.series, starts)
    limit = limit_mw(history.notices, True, starts, starts + history.grid.step, installed)
    return np.where(limit < 0.999 * installed, limit, np.nan)
