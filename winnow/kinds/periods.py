"""Past figures by month or year, and the arithmetic that their models share."""

import numpy as np

from winnow.models.ridge import solve_ridge
from winnow.models.samples import Targets
from winnow.timeline.arrays import Floats, Ints
from winnow.timeline.history import History


def figures_back(history: History, targets: Targets, periods: int) -> tuple[Ints, Floats, Ints]:
    """The last `periods` figures that each distinct issue time had seen, newest first.

    Gives their starts and their values, both (issues, periods), and each target's issue, (n,).
    """
    issued, row = np.unique(targets.issued, return_inverse=True)
    last, _ = history.readings.latest(issued, issued, 1 << 32)
    starts = history.grid.shift(last[:, None], -np.arange(periods))
    return starts, history.readings.at(starts, issued[:, None]), row


def logs(values: Floats) -> Floats:
    """Natural logarithms, with NaN for a value that is not above zero."""
    return np.log(np.where(values > 0, values, np.nan))


def fading_mean(values: Floats, half_life: float) -> Floats:
    """The mean of the known values along the last axis, which runs from newest to oldest.

    A value's weight halves every `half_life` places.
    """
    weight = np.isfinite(values) * 0.5 ** (np.arange(values.shape[-1]) / half_life)
    total = weight.sum(axis=-1)
    return (np.nan_to_num(values) * weight).sum(axis=-1) / np.where(total > 0, total, np.nan)


def robust_ridge(x: Floats, y: Floats, penalty: float | Floats) -> Floats:
    """Slopes (columns,) near those of least absolute error, by reweighted ridge regressions.

    `x` is (n, columns) and `y` is (n,). `penalty` is one number, or one for each column.
    """
    weight = np.ones(len(y))
    for _ in range(6):
        weighted = x.T * weight
        slopes = solve_ridge(weighted @ x, weighted @ y, penalty)
        miss = abs(y - x @ slopes)
        weight = 1 / np.maximum(miss / (np.median(miss) + 1e-12), 0.5)
        weight /= weight.mean()
    return slopes
