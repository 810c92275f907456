"""What the monthly and yearly kinds share: past figures by period, and bands around a ratio."""

from abc import abstractmethod

import numpy as np

from winnow.models.model import LEVELS, MEDIAN, NORMAL_SCORES, Model
from winnow.models.samples import Samples, Targets
from winnow.timeline.arrays import Arrays, Floats, Ints, first_known
from winnow.timeline.history import History

LABEL = "label."
"""The prefix of columns from after the issue time. Only `fit` may read them, like targets."""
_ENOUGH_ERRORS = 100


def figures_back(history: History, targets: Targets, periods: int) -> tuple[Ints, Floats, Ints]:
    """For each issue time, the starts and figures up to its last, newest first; and each row's."""
    issued, row = np.unique(targets.issued, return_inverse=True)
    last, _ = history.readings.latest(issued, issued, 1 << 32)
    starts = history.grid.shift(last[:, None], -np.arange(periods))
    return starts, history.readings.at(starts, issued[:, None]), row


def logs(values: Floats) -> Floats:
    """Missing where a value is not above zero."""
    return np.log(np.where(values > 0, values, np.nan))


def fading_mean(values: Floats, half_life: float) -> Floats:
    """Of each row's known values, newest first."""
    weight = np.isfinite(values) * 0.5 ** (np.arange(values.shape[-1]) / half_life)
    total = weight.sum(axis=-1)
    return (np.nan_to_num(values) * weight).sum(axis=-1) / np.where(total > 0, total, np.nan)


def robust_ridge(x: Floats, y: Floats, penalty: float | Floats) -> Floats:
    """Slopes near those of least absolute error, by reweighted least squares."""
    weight = np.ones(len(y))
    for _ in range(6):
        gram = (x.T * weight) @ x + penalty * np.eye(x.shape[1])
        slopes = np.linalg.solve(gram, (x.T * weight) @ y)
        size = abs(y - x @ slopes)
        weight = 1 / np.maximum(size / (np.median(size) + 1e-12), 0.5)
        weight /= weight.mean()
    return slopes


class RatioModel(Model):
    """Forecasts the logarithm of a figure over its scale, with bands for each lead.

    A series' bands are as wide as its own `volatility` says, in the shape of the pool's errors.
    """

    @classmethod
    def fit(cls, samples: Samples, seed: int) -> Arrays:
        y = np.log(np.maximum(samples.target, 0.02))
        arrays = cls._learn(samples, y, seed)
        usual = np.nanmean(np.r_[samples["volatility"], abs(y).mean() + 1e-6])
        arrays["usual"] = np.array([usual])
        errors = cls._errors(samples, y, arrays, seed) / cls._size(samples, arrays)
        shapes = []
        for lead in range(samples.lead.max() + 1):
            own = np.r_[errors[(samples.lead == lead) & np.isfinite(errors)], 0]
            seen, trust = np.quantile(own, LEVELS), len(own) / (len(own) + _ENOUGH_ERRORS)
            shapes.append(trust * (seen - seen[MEDIAN]) + (1 - trust) * 1.25 * NORMAL_SCORES)
        return arrays | {"shapes": np.array(shapes)}

    def predict(self, samples: Samples) -> Floats:
        shapes = self.arrays["shapes"].take(samples.lead, axis=0, mode="clip")
        spread = self._size(samples, self.arrays)[:, None] * shapes
        return np.exp((self._point(samples, self.arrays)[:, None] + spread).clip(-10, 10))

    @classmethod
    def _learn(cls, samples: Samples, y: Floats, seed: int) -> Arrays:
        return {}

    @classmethod
    @abstractmethod
    def _point(cls, samples: Samples, arrays: Arrays) -> Floats:
        """The logarithm of each row's forecast."""

    @classmethod
    def _errors(cls, samples: Samples, y: Floats, arrays: Arrays, seed: int) -> Floats:
        """What the bands are made from. A model with few parameters may use its own rows."""
        return y - cls._point(samples, arrays)

    @staticmethod
    def _size(samples: Samples, arrays: Arrays) -> Floats:
        return 0.7 * first_known(samples["volatility"], arrays["usual"]) + 0.3 * arrays["usual"]


class FlexibleRatioModel(RatioModel):
    """One that fits its own rows too well to take bands from them."""

    @classmethod
    def _errors(cls, samples: Samples, y: Floats, arrays: Arrays, seed: int) -> Floats:
        days, errors = np.unique(samples.day), np.full(len(y), np.nan)
        if len(days) > 1:
            late = samples.day >= days[len(days) * 2 // 3]
            earlier = cls._learn(samples.take(~late), y[~late], seed)
            errors[late] = y[late] - cls._point(samples.take(late), earlier)
        return errors
