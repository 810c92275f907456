"""The signs that a whole day's readings are spoiled, from how they depart from what was expected.

Days are tables of (days, slots), with NaN where there is no figure.
"""

import numpy as np
from pydantic import BaseModel
from scipy.special import ndtr

from winnow.models.ridge import solve_ridge
from winnow.timeline.arrays import Floats, Ints, Mask, mean_known, or_zero

CAUSES = ("output_cut", "noisy", "clock_shifted", "unlike_the_rest")
"""What each sign points to. The last is the plain size of the errors, for any other fault."""
LIMITS = np.arange(1.2, 4.01, 0.1)
"""Those that a sign's score may be given."""
_MOST_FALSE = 0.4
_LEAST_SPREAD = np.array([0.1, 0.2, 0.15, 0.3])
"""A very regular series has days that are unusual and yet near enough."""
_FLOOR = 0.3
"""Below this share of the usual figure, a ratio says little."""
_LEAST_ERROR = 0.02
_HOURS_SHIFTED = np.r_[-12:0, 1:13]


def day_table(values: Floats, day: Ints, slot: Ints, slots: int) -> Floats:
    """One figure for each row (n,) as a table, with a line for each day that has any."""
    days, line = np.unique(day, return_inverse=True)
    table = np.full((len(days), slots), np.nan)
    table[line, slot.clip(max=slots - 1)] = values
    return table


class DaySigns(BaseModel):
    """What each sign is on a series' sound days, by how much was expected of the day."""

    size: float
    """The usual size of a figure."""
    centres: list[list[float]]
    """Each sign's slopes on 1, the expected level and its square, (signs, 3)."""
    spreads: list[float]
    limits: list[float]
    """The score from which each sign counts."""

    @classmethod
    def learn(cls, actual: Floats, expected: Floats, sound: Mask) -> "DaySigns":
        """From the `sound` days, of which there must be some."""
        size = float(np.nanmean(abs(expected[sound]))) or 1.0
        signs, level = _measured(actual / size, expected / size)
        centres = solve_ridge(level[sound].T @ level[sound], level[sound].T @ signs[sound], 0.01)
        signs = signs - level @ centres
        # A fault only ever raises its sign, so the lower half tells how much sound days differ.
        low, middle = np.quantile(signs, [ndtr(-1), 0.5], axis=0)
        spreads = np.maximum(middle - low, _LEAST_SPREAD)
        limits = [_limit(one) for one in ((signs - middle) / spreads).T]
        centres[0] += middle
        return cls(size=size, centres=centres.T.tolist(), spreads=spreads.tolist(), limits=limits)

    def scores(self, actual: Floats, expected: Floats) -> Floats:
        """Each day's signs in standard deviations of the sound days, (days, len(CAUSES))."""
        signs, level = _measured(actual / self.size, expected / self.size)
        return (signs - level @ np.transpose(self.centres)) / self.spreads


def _limit(scores: Floats) -> float:
    """The lowest that most of the days above it pass by a fault, and not by chance.

    So a fault that is common at a site is looked for more keenly than one that is rare.
    """
    by_chance = len(scores) * ndtr(-LIMITS)
    found = (scores > LIMITS[:, None]).sum(axis=1)
    return float(LIMITS[by_chance <= _MOST_FALSE * found].min(initial=LIMITS[-1]))


def _measured(actual: Floats, expected: Floats) -> tuple[Floats, Floats]:
    """Each day's raw signs, (days, len(CAUSES)), and the terms of its expected level, (days, 3)."""
    actual, expected = actual + 0 * expected, expected + 0 * actual

    def logs(table: Floats) -> Floats:
        """Of the mean and of the peak. The inverse sine is a logarithm for any sign."""
        return or_zero(np.arcsinh([mean_known(table), np.fmax.reduce(table, 1)] / np.array(_FLOOR)))

    def log_size(errors: Floats) -> Floats:
        return np.log(np.sqrt(or_zero(mean_known(errors**2))) + _LEAST_ERROR)

    wanted, errors = logs(expected), actual - expected
    size = log_size(errors)
    roughness = np.log(or_zero(mean_known(abs(np.diff(errors, 2)))) + _LEAST_ERROR)
    others = np.array([log_size(actual - other) for other in _on_other_clocks(expected)])
    shifted = (others.min(axis=0) + others.mean(axis=0)) / 2
    signs = np.c_[(wanted - logs(actual)).sum(axis=0), roughness, size - shifted, size]
    return signs, wanted[0][:, None] ** np.arange(3)


def _on_other_clocks(table: Floats) -> list[Floats]:
    """The table moved by whole hours, each day running on into the next."""
    flat, slots = table.ravel(), table.shape[1]
    if not len(known := np.flatnonzero(np.isfinite(flat))):
        return [table]
    flat = np.interp(np.arange(len(flat)), known, flat[known])
    steps = np.unique(np.rint(_HOURS_SHIFTED * slots / 24).astype(int))
    padded = np.pad(flat, slots, "edge")
    return [padded[slots + step :][: len(flat)].reshape(table.shape) for step in steps]
