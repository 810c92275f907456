"""The price that recent days have paid at each residual load: the market's merit order.

A fuel shock moves the whole curve, and a glut of sun or wind reaches its negative end. The curve
has both within days, where a regression on the drivers would have to learn them anew.
"""

import numpy as np

from winnow.kinds.price.residual import residual_load
from winnow.models.samples import Targets
from winnow.schemas.durations import DAY, HOUR
from winnow.timeline.arrays import Floats
from winnow.timeline.history import History

WINDOWS_DAYS = {"merit-week": 7, "merit-month": 28}
_FEWEST_HOURS = 24


def merit_prices(history: History, targets: Targets) -> dict[str, Floats]:
    """For each window, (n,): the price whose rank in it is that of the row's residual load."""
    if not history.site:
        return {}
    issued, row = np.unique(targets.issued, return_inverse=True)
    hours_back = np.arange(-24, 24 * max(WINDOWS_DAYS.values()))
    probes = history.grid.floor(issued[:, None] - hours_back * HOUR)
    prices = history.readings.at(probes, issued[:, None])
    loads = residual_load(history, probes, issued[:, None])
    prices, loads = prices + 0 * loads, loads + 0 * prices
    wanted, columns = residual_load(history, targets.start, targets.issued), {}
    rows_of = np.split(row.argsort(kind="stable"), np.bincount(row).cumsum()[:-1])
    for name, days in WINDOWS_DAYS.items():
        recent = hours_back < days * DAY // HOUR
        x, y = np.sort(loads[:, recent]), np.sort(prices[:, recent])
        column = columns[name] = np.full(len(row), np.nan)
        for one, count in enumerate(np.isfinite(x).sum(axis=1).tolist()):
            if count >= _FEWEST_HOURS:
                rows = rows_of[one]
                column[rows] = np.interp(wanted[rows], x[one, :count], y[one, :count])
    return columns
