"""A matrix product in which no row's result depends on the other rows."""

import numpy as np

from winnow.timeline.arrays import Floats


def times(x: Floats, weights: Floats) -> Floats:
    """`x @ weights`, for rows (..., n, columns) and weights (..., columns, outputs) or (columns,).

    BLAS chooses the order of a product's sums by how many rows it has, so with `@` a forecast's
    last bits would depend on which other forecasts were made with it.

    >>> times(np.array([[1.0, 2.0]]), np.array([[3.0], [4.0]]))
    array([[11.]])
    """
    x = np.ascontiguousarray(x)
    if weights.ndim == 1:
        return np.vecdot(x, weights)
    return np.vecmat(x, weights if weights.ndim == 2 else weights[..., None, :, :])
