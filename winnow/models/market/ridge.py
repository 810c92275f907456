"""Ridge regressions that forget old days."""

import numpy as np

from winnow.models.market.days import PriceDays
from winnow.models.model import LEVELS, MEDIAN, Model
from winnow.models.samples import Samples
from winnow.timeline.arrays import Arrays, Floats

_HALF_LIVES_DAYS = (40, 120, 400, 1500)
_PENALTIES = 10 ** np.arange(-1.5, 3, 0.5)
_VOLATILITY_HALF_LIFE_DAYS = 10


class ForgettingRidge(Model):
    """The mean of ridge regressions with short and long memories, from whole days to whole days."""

    name = "ridge"
    min_days = 10
    refit_days = 1

    @classmethod
    def fit(cls, samples: Samples, seed: int) -> Arrays:
        scaling = PriceDays.scaling_of(samples)
        days = PriceDays(samples, scaling)
        x, y, age = days.inputs(), days.targets(), days.day.max() - days.day
        fits = [_ridge(x, y, 0.5 ** (age / half_life)) for half_life in _HALF_LIVES_DAYS]
        slopes, intercept, errors = (np.mean(part, axis=0) for part in zip(*fits, strict=True))
        bands = _bands(errors, age)
        return scaling | {"slopes": slopes, "intercept": intercept, "bands": bands}

    def predict(self, samples: Samples) -> Floats:
        days = PriceDays(samples, self.arrays)
        centre = days.inputs() @ self.arrays["slopes"] + self.arrays["intercept"]
        return days.prices(centre[days.row, days.slot, None] + self.arrays["bands"][days.slot])


def _ridge(x: Floats, y: Floats, weight: Floats) -> tuple[Floats, Floats, Floats]:
    """Slopes, intercepts and leave-one-out errors, at the penalty that makes those errors least."""
    x_mean, y_mean = weight @ x / weight.sum(), weight @ y / weight.sum()
    x, y = x - x_mean, y - y_mean
    strength, axes = np.linalg.eigh((x.T * weight) @ x)
    rotated = x @ axes
    moment, squares = (rotated.T * weight) @ y, rotated**2

    def errors(penalty: float) -> Floats:
        leverage = weight * (squares @ (1 / (strength + penalty)) + 1 / weight.sum())
        fitted = rotated @ (moment / (strength + penalty)[:, None])
        return (y - fitted) / np.maximum(1 - leverage, 1e-6)[:, None]

    penalty = min(_PENALTIES, key=lambda penalty: (weight @ abs(errors(penalty))).sum())
    slopes = axes @ (moment / (strength + penalty)[:, None])
    return slopes, y_mean - x_mean @ slopes, errors(penalty)


def _bands(errors: Floats, age: Floats) -> Floats:
    """Offsets to each quantile, (slots, levels): the last year's shape at the recent size."""
    errors, age = errors[age < 365], age[age < 365]
    size = abs(errors).mean(axis=0) + 1e-9
    shape = np.quantile(errors / size, LEVELS)
    recency = 0.5 ** (age / _VOLATILITY_HALF_LIFE_DAYS)
    lately = np.average((abs(errors) / size).mean(axis=1), weights=recency)
    return np.outer(size * lately, shape - shape[MEDIAN])
