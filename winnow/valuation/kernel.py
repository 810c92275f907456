"""The compiled inner loop of the ridge game.

A 21 by 21 Cholesky factorisation is too small for vector instructions, so 32 permutations
advance side by side, one in each lane. A lane whose permutation ends takes up the next.
"""

import numpy as np
from numba import njit

from winnow.models.compiling import compiled, inner
from winnow.timeline.arrays import Floats, Ints

LANES, _BLOCK = 32, 256


@inner(fastmath=True)
def _solve(total: Floats, factor: Floats, cell: Floats, slopes: Floats) -> None:
    """Each lane's ridge slopes, from the packed lower triangle of its [x y]ᵀ[x y]."""
    # Loops over lanes that write one array and read others, with a length that is not a
    # constant, are the form that the compiler turns into vector instructions.
    size, lanes = len(slopes) - 1, len(cell)
    for i in range(size + 1):
        row = i * (i + 1) // 2
        for j in range(min(i + 1, size)):
            other = j * (j + 1) // 2
            for lane in range(lanes):
                cell[lane] = total[row + j, lane]
            for k in range(0, j - 3, 4):
                a, b = row + k, other + k
                for lane in range(lanes):
                    cell[lane] -= (
                        factor[a, lane] * factor[b, lane]
                        + factor[a + 1, lane] * factor[b + 1, lane]
                        + factor[a + 2, lane] * factor[b + 2, lane]
                        + factor[a + 3, lane] * factor[b + 3, lane]
                    )
            for k in range(j - j % 4, j):
                for lane in range(lanes):
                    cell[lane] -= factor[row + k, lane] * factor[other + k, lane]
            if i == j:  # The diagonal holds reciprocals, since dividing is slow.
                for lane in range(lanes):
                    factor[row + j, lane] = 1 / np.sqrt(cell[lane])
            else:
                for lane in range(lanes):
                    factor[row + j, lane] = cell[lane] * factor[other + j, lane]
    # The factor's last row is already the forward substitution of xᵀy.
    last = size * (size + 1) // 2
    for i in range(size - 1, -1, -1):
        row = i * (i + 1) // 2
        for lane in range(lanes):
            cell[lane] = factor[last + i, lane] * factor[row + i, lane]
        for lane in range(lanes):
            slopes[i, lane] = cell[lane]
        for j in range(i):
            for lane in range(lanes):
                factor[last + j, lane] -= factor[row + j, lane] * cell[lane]


def in_blocks(table: Floats) -> tuple[Floats, Floats]:
    """Weighted rows of [x y] as (blocks, columns, rows) that fit the cache, and their sums."""
    spare = max(12 - table.shape[1], -table.shape[1] % 6)
    padded = np.pad(table, ((0, -len(table) % _BLOCK), (0, spare)))
    blocks = padded.reshape(-1, _BLOCK, padded.shape[1]).transpose(0, 2, 1)
    return np.ascontiguousarray(blocks, np.float32), table.sum(axis=0)


@njit(inline="always")
def _six(table: Floats, k: int, at: int) -> tuple[float, ...]:
    return (
        table[k, at], table[k + 1, at], table[k + 2, at],
        table[k + 3, at], table[k + 4, at], table[k + 5, at],
    )  # fmt: skip


@njit(inline="always")
def _dot(a: tuple[float, ...], x: tuple[float, ...]) -> float:
    return a[0] * x[0] + a[1] * x[1] + a[2] * x[2] + a[3] * x[3] + a[4] * x[4] + a[5] * x[5]


@inner(fastmath=True)
def _error_sizes(rows: Floats, slopes: Floats, one: Floats, other: Floats, sizes: Floats) -> None:
    """Each lane's sum of absolute errors. Six slopes of two lanes are what the registers hold."""
    sizes[:] = 0
    last = rows.shape[1] - 6
    for block in range(len(rows)):
        x = rows[block]
        for lane in range(0, LANES, 2):
            a, b = _six(slopes, 0, lane), _six(slopes, 0, lane + 1)
            for row in range(len(one)):
                six = _six(x, 0, row)
                one[row], other[row] = _dot(a, six), _dot(b, six)
            for k in range(6, last, 6):
                a, b = _six(slopes, k, lane), _six(slopes, k, lane + 1)
                for row in range(len(one)):
                    six = _six(x, k, row)
                    one[row] += _dot(a, six)
                    other[row] += _dot(b, six)
            a, b = _six(slopes, last, lane), _six(slopes, last, lane + 1)
            first = second = np.float32(0)
            for row in range(len(one)):
                six = _six(x, last, row)
                first += abs(one[row] + _dot(a, six))
                second += abs(other[row] + _dot(b, six))
            sizes[lane] += first
            sizes[lane + 1] += second


@compiled(fastmath=True)
def ridge_marginals(
    grams: Floats,
    prior: Floats,
    rows: Floats,
    sums: Floats,
    rates: tuple[float, float],
    orders: Ints,
    empty: float,
    near_whole: tuple[float, float],
    burn_in: float,
) -> Floats:
    """Each player's marginal utility in each order, (orders, players).

    `grams` and `prior` are packed lower triangles. `rows` and `sums` are the validation rows from
    `in_blocks`, and `rates` is the cost of a unit over and under. An order ends once `burn_in`
    players are in and its utility is within `near_whole`.
    """
    count, players = orders.shape
    marginals = np.zeros((count, players))
    total, factor = np.empty((len(prior), LANES)), np.empty((len(prior), LANES))
    slopes, sizes = np.zeros((rows.shape[1], LANES), np.float32), np.empty(LANES)
    slopes[len(sums) - 1] = -1
    one, other = np.empty(rows.shape[2], np.float32), np.empty(rows.shape[2], np.float32)
    order, place, before = np.full(LANES, -1), np.zeros(LANES, np.int64), np.zeros(LANES)
    for cell in range(len(prior)):
        total[cell, :] = prior[cell]
    scratch, begun, finished = np.empty(LANES), 0, 0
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
        _solve(total, factor, scratch, slopes[: len(sums)])
        _error_sizes(rows, slopes, one, other, sizes)
        for lane in range(LANES):
            if order[lane] < 0:
                continue
            signed = 0.0
            for column in range(len(sums)):
                signed += sums[column] * slopes[column, lane]
            utility = -(rates[0] * (sizes[lane] + signed) + rates[1] * (sizes[lane] - signed)) / 2
            marginals[order[lane], orders[order[lane], place[lane]]] = utility - before[lane]
            before[lane] = utility
            place[lane] += 1
            settled = place[lane] >= burn_in and near_whole[0] <= utility <= near_whole[1]
            if settled or place[lane] == players:
                order[lane] = -1
                finished += 1
    return marginals
