"""Linear models from whole days to whole days."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from winnow.kinds.price.days import PriceDays, bands
from winnow.models.lasso import solve_lasso
from winnow.models.model import Model
from winnow.models.rowwise import times
from winnow.models.samples import Samples
from winnow.timeline.arrays import Arrays, Floats

_PENALTIES = 10 ** np.arange(-1.5, 3, 0.5)
_LASSO_STRENGTH = 0.15
_YOUNG_RIDGE, _YOUNG_DAYS = 4.0, 90

Fit = tuple[Floats, Floats]
"""Slopes (columns, slots), and each day's errors (days, slots) had it been left out of the fit."""


class _Linear(Model):
    """The mean of several fits with short and long memories."""

    min_days = 10
    refit_days = 1
    relative: ClassVar[bool]
    """Whether prices are measured from each day's recent level, as in `PriceDays`."""
    half_lives_days: ClassVar[tuple[float, ...]]

    @classmethod
    def fit(cls, samples: Samples, seed: int) -> Arrays:
        scaling = PriceDays.scaling_of(samples)
        days = PriceDays(samples, scaling, cls.relative)
        x, y, age = days.inputs(), days.targets(), days.day.max() - days.day
        fits = []
        for half_life in cls.half_lives_days:
            rows = age < 7 * half_life
            weight = 0.5 ** (age[rows] / half_life)
            x_mean, y_mean = (np.average(table[rows], 0, weight) for table in (x, y))
            slopes, errors = cls._solve(x[rows] - x_mean, y[rows] - y_mean, weight)
            fits.append((slopes, y_mean - x_mean @ slopes, bands(errors, age[rows])))
        slopes, intercept, offsets = (np.mean(part, axis=0) for part in zip(*fits, strict=True))
        return scaling | {"slopes": slopes, "intercept": intercept, "bands": offsets}

    @classmethod
    @abstractmethod
    def _solve(cls, x: Floats, y: Floats, weight: Floats) -> Fit:
        """Fit centred inputs (days, columns) to centred prices (days, slots), by day `weight`."""

    def predict(self, samples: Samples) -> Floats:
        days = PriceDays(samples, self.arrays, self.relative)
        centre = times(days.inputs(), self.arrays["slopes"]) + self.arrays["intercept"]
        return days.prices(centre[days.row, days.slot, None] + self.arrays["bands"][days.slot])


class ForgettingRidge(_Linear):
    """Ridge regressions, each at the penalty that makes its leave-one-out errors least."""

    name = "ridge"
    relative = True
    half_lives_days = (60, 200, 700)

    @classmethod
    def _solve(cls, x: Floats, y: Floats, weight: Floats) -> Fit:
        eigenvalues, eigenvectors = np.linalg.eigh((x.T * weight) @ x)
        rotated = x @ eigenvectors
        moment, squares = (rotated.T * weight) @ y, rotated**2

        def errors(penalty: float) -> Floats:
            leverage = weight * (squares @ (1 / (eigenvalues + penalty)) + 1 / weight.sum())
            fitted = rotated @ (moment / (eigenvalues + penalty)[:, None])
            return (y - fitted) / np.maximum(1 - leverage, 1e-6)[:, None]

        penalty = min(_PENALTIES, key=lambda penalty: (weight @ abs(errors(penalty))).sum())
        return eigenvectors @ (moment / (eigenvalues + penalty)[:, None]), errors(penalty)


class Lasso(_Linear):
    """Sparse regressions over several windows, after the LEAR of Lago et al. (2021)."""

    name = "lasso"
    relative = False
    half_lives_days = (40, 200, 1000)

    @classmethod
    def _solve(cls, x: Floats, y: Floats, weight: Floats) -> Fit:
        """Fit all slots at once, and then again with less weight on the days of price spikes."""
        weight = weight / weight.sum()
        days, spread = 1 / (weight**2).sum(), np.sqrt(weight @ x**2) + 1e-9
        z, errors = x / spread, y / 2
        # With few days, a lasso picks one of many like columns by chance. A ridge shares them out.
        ridge = _YOUNG_RIDGE * max(0, 1 / days - 1 / _YOUNG_DAYS)
        for _ in range(2):
            size = abs(errors).mean(axis=1)
            robust = weight / np.maximum(size / (np.median(size) + 1e-12), 1)
            noise = np.sqrt(robust @ errors**2 / robust.sum())
            penalty = _LASSO_STRENGTH * noise * np.sqrt(2 * np.log(x.shape[1]) / days)
            gram, moment = ((z.T * robust) @ table / robust.sum() for table in (z, y))
            slopes = solve_lasso(gram + ridge * np.eye(len(gram)), moment, penalty)
            errors = y - z @ slopes
        used = np.minimum((slopes != 0).sum(axis=0) / days, 0.7)
        return slopes / spread[:, None], errors / (1 - used)
