"""Names for arrays. Times are seconds since 1970 in UTC, and NaN is a missing value."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Arrays = dict[str, NDArray[Any]]


# NumPy's own general forms of these four take ten times as long on a forecast's short arrays.


def or_zero(values: Floats) -> Floats:
    """With 0 in place of what is missing."""
    return np.where(np.isnan(values), 0, values)


def lagged(values: NDArray[Any], first: Any = np.nan) -> NDArray[Any]:
    """For each element the one before it along the last axis, and `first` for the first."""
    before = np.empty_like(values)
    before[..., :1], before[..., 1:] = first, values[..., :-1]
    return before


def differs_from_last(values: NDArray[Any]) -> Mask:
    """Which elements begin a run of one value, along the last axis."""
    differs = np.ones(values.shape, bool)
    differs[..., 1:] = values[..., 1:] != values[..., :-1]
    return differs


def is_among(values: NDArray[Any], choices: ArrayLike) -> Mask:
    """Which values are one of the choices."""
    ordered = np.sort(choices)
    if not len(ordered):
        return np.zeros(values.shape, bool)
    return ordered.take(ordered.searchsorted(values), mode="clip") == values


def mean_known(values: Floats, axis: int | tuple[int, ...] = -1) -> Floats:
    """The mean of the values that are there; NaN, without a warning, where none is."""
    count = np.isfinite(values).sum(axis=axis)
    return or_zero(values).sum(axis=axis) / np.where(count > 0, count, np.nan)


def median_known(values: Floats) -> Floats:
    """The same for the median of each row."""
    ordered, count = np.sort(values, axis=1), np.isfinite(values).sum(axis=1)[:, None]
    return np.take_along_axis(ordered, np.c_[(count - 1) // 2, count // 2], axis=1).mean(axis=1)


def quantiles_known(values: Floats, levels: tuple[float, ...]) -> Floats:
    """For each level, the nearest known value along the last axis, (len(levels), the others)."""
    rows = values.reshape(-1, values.shape[-1])
    ordered, count = np.sort(rows, axis=1), np.isfinite(rows).sum(axis=1)
    places = np.rint(np.array(levels)[:, None] * (count - 1)).astype(np.int64)
    return ordered[np.arange(len(rows)), places].reshape(len(levels), *values.shape[:-1])


def first_known(*choices: Floats | float) -> Floats:
    """For each element, the first of the choices that is not missing."""
    result = np.asarray(choices[0], dtype=float)
    for choice in choices[1:]:
        result = np.where(np.isnan(result), choice, result)
    return result


def filled(values: Floats) -> Floats:
    """With the median, or else 0, in place of what is missing."""
    known = values[np.isfinite(values)]
    return first_known(values, float(np.median(known)) if len(known) else 0.0)
