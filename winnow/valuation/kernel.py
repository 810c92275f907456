"""The compiled inner loop of the ridge game.

A 21 by 21 Cholesky factorisation is too small for vector instructions, so sixteen permutations
advance side by side, one in each lane. A lane whose permutation ends takes up the next.
"""

import numpy as np
from numba import njit

from winnow.timeline.arrays import Floats, Ints

LANES = 16
_compiled = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")


@_compiled
def _solve(total: Floats, factor: Floats, slopes: Floats) -> None:
    """Each lane's ridge slopes, from the packed lower triangle of its [x y]ᵀ[x y]."""
    size = len(slopes) - 1
    for i in range(size + 1):
        row = i * (i + 1) // 2
        for j in range(min(i + 1, size)):
            other, cell = j * (j + 1) // 2, factor[row + j]
            for lane in range(LANES):
                cell[lane] = total[row + j, lane]
            _subtract_products(cell, factor[row : row + j], factor[other : other + j])
            for lane in range(LANES):
                # The diagonal holds reciprocals, since dividing is slow.
                cell[lane] = (
                    1 / np.sqrt(cell[lane]) if i == j else cell[lane] * factor[other + j, lane]
                )
    # The factor's last row is already the forward substitution of xᵀy.
    last = size * (size + 1) // 2
    for i in range(size - 1, -1, -1):
        row = i * (i + 1) // 2
        for lane in range(LANES):
            factor[last + i, lane] *= factor[row + i, lane]
            slopes[i, lane] = factor[last + i, lane]
        for j in range(i):
            for lane in range(LANES):
                factor[last + j, lane] -= factor[row + j, lane] * factor[last + i, lane]


@njit(inline="always")
def _subtract_products(cell: Floats, left: Floats, right: Floats) -> None:
    for k in range(len(left)):
        for lane in range(LANES):
            cell[lane] -= left[k, lane] * right[k, lane]


@_compiled
def ridge_marginals(
    grams: Floats,
    prior: Floats,
    rows: Floats,
    rates: tuple[float, float],
    orders: Ints,
    empty: float,
    near_whole: tuple[float, float],
    burn_in: float,
) -> Floats:
    """Each player's marginal utility in each order, (orders, players).

    `grams` and `prior` are packed lower triangles. `rows` is the weighted validation [x y]ᵀ in
    float32, and `rates` is the cost of a unit over and under. An order ends once `burn_in`
    players are in and its utility is within `near_whole`.
    """
    count, players = orders.shape
    marginals = np.zeros((count, players))
    total, factor = np.empty((len(prior), LANES)), np.empty((len(prior), LANES))
    slopes = np.full((len(rows), LANES), -1, np.float32)
    errors = np.empty((LANES, rows.shape[1]), np.float32)
    order, place, before = np.full(LANES, -1), np.zeros(LANES, np.int64), np.zeros(LANES)
    for cell in range(len(prior)):
        total[cell, :] = prior[cell]
    begun = finished = 0
    while finished < count:
        for lane in range(LANES):
            if order[lane] < 0 and begun < count:
                order[lane], place[lane], before[lane] = begun, 0, empty
                begun += 1
                for cell in range(len(prior)):
                    total[cell, lane] = prior[cell]
            if order[lane] >= 0:
                gram = grams[orders[order[lane], place[lane]]]
                for cell in range(len(prior)):
                    total[cell, lane] += gram[cell]
        _solve(total, factor, slopes)
        np.dot(slopes.T, rows, errors)
        for lane in range(LANES):
            if order[lane] < 0:
                continue
            size = signed = np.float32(0)
            for row in range(errors.shape[1]):
                size += abs(errors[lane, row])
                signed += errors[lane, row]
            utility = -(rates[0] * (float(size) + signed) + rates[1] * (float(size) - signed)) / 2
            marginals[order[lane], orders[order[lane], place[lane]]] = utility - before[lane]
            before[lane] = utility
            place[lane] += 1
            settled = place[lane] >= burn_in and near_whole[0] <= utility <= near_whole[1]
            if settled or place[lane] == players:
                order[lane] = -1
                finished += 1
    return marginals
