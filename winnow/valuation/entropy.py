"""Entropy: a measure of data that needs no model, to set beside the Shapley values."""

import sys

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree
from scipy.special import digamma, gammaln

from winnow.models.scaling import moments, z_scored
from winnow.timeline.arrays import Floats


def entropy(points: ArrayLike, neighbours: int = 3) -> float:
    """The Kozachenko-Leonenko estimate in nats, for (n,) or (n, dimensions).

    Points that coincide, as hours of no output do, count as a millionth of the range apart.
    """
    table = np.asarray(points, float).reshape(len(np.asarray(points)), -1)
    count, dimensions = table.shape
    neighbours = min(neighbours, count - 1)
    if neighbours < 1:
        return float("nan")
    distance = KDTree(table).query(table, [neighbours + 1])[0]
    distance = np.maximum(distance, 1e-6 * (np.ptp(table) or 1.0))
    ball = dimensions / 2 * np.log(np.pi) - gammaln(dimensions / 2 + 1)
    return float(digamma(count) - digamma(neighbours) + ball + dimensions * np.log(distance).mean())


def z_scores(values: ArrayLike) -> Floats:
    """In standard deviations from the mean, so that money and nats can be compared."""
    array = np.asarray(values, float)
    return z_scored(array, moments(array.ravel(), epsilon=sys.float_info.min))
