"""What a yearly forecast is made from: earlier amounts, and the books of the last two years."""

import numpy as np

from winnow.kinds.periods import fading_mean, figures_back, logs
from winnow.models.samples import LABEL, Targets
from winnow.timeline.arrays import Floats, first_known, mean_known
from winnow.timeline.history import History

_YEARS = 6
_HALF_LIFE_YEARS, _HARMONIC_HALF_LIFE_YEARS = 1.0, 0.7


def scale(history: History, targets: Targets) -> Floats:
    """Each target's scale, (n,): a geometric mean that favours recent years, as one is lumpy."""
    _, past, row = figures_back(history, targets, _YEARS)
    return first_known(np.exp(fading_mean(logs(past), _HALF_LIFE_YEARS)), 1e-9)[row]


def features(history: History, targets: Targets) -> dict[str, Floats]:
    """Named columns, each (n,). Amounts are multiples of the scale; books keep their own units."""
    grid, (starts, past, row) = history.grid, figures_back(history, targets, _YEARS)
    ratios = past[row] / scale(history, targets)[:, None]
    columns = {
        "last": ratios[:, 0],
        "longer_mean": fading_mean(logs(ratios), 4),
        "harmonic_mean": -logs(fading_mean(np.exp(-logs(ratios)), _HARMONIC_HALF_LIFE_YEARS)),
        "volatility": mean_known(abs(np.diff(logs(ratios)))),
    }
    # The newest figure of each year, so that books kept by the quarter serve too.
    ends = grid.shift(starts[row, :1], np.array([1, 0, 2])) - 1
    for name, track in history.indicators.items():
        times, known = track.latest(ends[:, :2], targets.issued[:, None], grid.step)
        in_year = times >= starts[row, :2]
        columns[f"book.{name}"], columns[f"book_before.{name}"] = np.where(in_year, known, np.nan).T
        time, after = track.latest(ends[:, 2], history.as_of, grid.step)
        columns[f"{LABEL}{name}"] = np.where(time > ends[:, 0], after, np.nan)
    return columns
