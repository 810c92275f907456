"""A model of a day's value, which scores a new day at once and carries over to another site."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from winnow.models.scaling import moments, z_scored
from winnow.timeline.arrays import Arrays, Floats
from winnow.valuation.entropy import z_scores
from winnow.valuation.game import ridge_slopes
from winnow.valuation.screen import Screen, slots_of

_PENALTY = 3.0
_EPSILON = 1e-12


@dataclass(frozen=True)
class _Site:
    """What a site's days usually do. A day is described against it, so descriptions travel."""

    plain: Floats
    """The slopes of a ridge regression on all the days."""
    robust: Floats
    """And on those that pass the screen."""
    inverse: Floats
    spread: float

    @classmethod
    def of(cls, x: Floats, y: Floats, day: ArrayLike) -> "_Site":
        rank = np.unique(day, return_inverse=True)[1]
        table = np.c_[x, np.ones(len(x)), y]
        penalty = np.diag(table.var(axis=0) + 1e-9)
        trusted = table[Screen.of(table[:, :-1], y, rank, slots_of(rank)).trusted[rank]]
        gram = table.T @ table + penalty
        slopes = ridge_slopes(gram), ridge_slopes(trusted.T @ trusted + penalty)
        return cls(*slopes, np.linalg.inv(gram[:-1, :-1] / len(x)), float(y.std()) or 1.0)

    def describe(self, x: Floats, y: Floats, day: ArrayLike) -> Floats:
        rank, columns = np.unique(day, return_inverse=True)[1], np.c_[x, np.ones(len(x))]

        def daily(values: Floats) -> Floats:
            return np.bincount(rank, values) / np.bincount(rank)

        expected, error = (
            columns @ self.plain / self.spread,
            (y - columns @ self.plain) / self.spread,
        )
        towards_robust = columns @ (self.robust - self.plain) / self.spread
        pull = np.array([daily(error * column) for column in columns.T]).T
        bias, level = daily(error), daily(expected)
        size = np.sqrt(((pull @ self.inverse) * pull).sum(axis=1))
        return np.c_[
            bias, abs(bias), bias**2, bias * level, bias * level**2, level, daily(abs(error)),
            daily(error * expected), daily(error * towards_robust), size, size**2,
            daily(abs(y / self.spread - expected - towards_robust)),
        ]  # fmt: skip


@dataclass(frozen=True)
class ValueModel:
    """Predicts the z-score of a day's value from how it departs from its site's usual days.

    Its arrays are those of `value_days`.
    """

    site: _Site
    scaling: Arrays
    """The `moments` of the descriptions of the site's days."""
    slopes: Floats

    @classmethod
    def fit(cls, x: ArrayLike, y: ArrayLike, day: ArrayLike, values: ArrayLike) -> "ValueModel":
        """Learn from days that have been valued."""
        table, target = np.asarray(x, float), np.asarray(y, float)
        site = _Site.of(table, target, day)
        days = site.describe(table, target, day)
        scaling = moments(days, _EPSILON)
        rows = np.c_[z_scored(days, scaling), z_scores(values)]
        return cls(site, scaling, ridge_slopes(rows.T @ rows, _PENALTY))

    def predict(self, x: ArrayLike, y: ArrayLike, day: ArrayLike) -> Floats:
        """For one or more days of its site, in the order of `np.unique(day)`."""
        days = self.site.describe(np.asarray(x, float), np.asarray(y, float), day)
        return z_scored(days, self.scaling) @ self.slopes

    def carried_to(self, x: ArrayLike, y: ArrayLike, day: ArrayLike) -> "ValueModel":
        """The model for another site, from its history alone. None of that need be valued."""
        table, target = np.asarray(x, float), np.asarray(y, float)
        site = _Site.of(table, target, day)
        days = site.describe(table, target, day)
        return replace(self, site=site, scaling=moments(days, _EPSILON))
