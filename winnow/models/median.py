"""Weighted medians: the lowest value that has half of the weight at or below it."""

import numpy as np

from winnow.timeline.arrays import Floats


def weighted_median(votes: Floats, weights: Floats) -> Floats:
    """The median of each column of `votes` (voters, n), where each voter has one of `weights`.

    >>> weighted_median(np.array([[9.0], [1.0], [5.0]]), np.array([3.0, 1.0, 1.0]))
    array([9.])
    """
    order = votes.argsort(axis=0)
    ascending = np.take_along_axis(votes, order, axis=0)
    return median_of_sorted(ascending, weights[order].cumsum(axis=0), weights.sum())


def median_of_sorted(values: Floats, running_weight: Floats, total: Floats | float) -> Floats:
    """The weighted median of each column of `values` (m, n), which ascend down the column.

    `running_weight` (m, n) is the weight down to each value, out of `total`, a number or (n,).
    """
    middle = (running_weight < total / 2).sum(axis=0)
    return values[middle, np.arange(values.shape[1])]
