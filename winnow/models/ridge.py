"""Solve a ridge regression from its normal equations."""

import numpy as np

from winnow.timeline.arrays import Floats


def solve_ridge(gram: Floats, moment: Floats, penalty: float | Floats) -> Floats:
    """The slopes that minimise |y − x·slopes|² + Σ penalty·slopes², (columns,).

    Args:
        gram: xᵀx, (columns, columns). Rows may have been weighted, or summed day by day.
        moment: xᵀy over the same rows, (columns,).
        penalty: One for all the columns, or one for each.

    >>> solve_ridge(np.array([[3.0]]), np.array([8.0]), penalty=1)
    array([2.])
    """
    return np.linalg.solve(gram + penalty * np.eye(len(gram)), moment)
