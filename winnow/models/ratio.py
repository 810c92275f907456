"""Models of a monthly or yearly figure as a ratio to its scale, with their bands."""

from abc import abstractmethod

import numpy as np

from winnow.models.model import LEVELS, MEDIAN, NORMAL_SCORES, Model
from winnow.models.samples import Samples
from winnow.timeline.arrays import Arrays, Floats, first_known

_ENOUGH_ERRORS = 100


class RatioModel(Model):
    """Forecasts the logarithm of a figure over its scale, with bands for each lead.

    A series' bands are as wide as its own `volatility` says, in the shape of the pool's errors.
    """

    @classmethod
    def reads(cls, feature: str) -> bool:
        return True  # Labels too, which these models read only in `_learn`.

    @classmethod
    def fit(cls, samples: Samples, seed: int) -> Arrays:
        y = np.log(np.maximum(samples.target, 0.02))
        arrays = cls._learn(samples, y, seed)
        usual = np.nanmean(np.r_[samples["volatility"], abs(y).mean() + 1e-6])
        arrays["usual"] = np.array([usual])
        errors = cls._errors(samples, y, arrays, seed) / cls._error_size(samples, arrays)
        shapes = []
        for lead in range(samples.lead.max() + 1):
            own = np.r_[errors[(samples.lead == lead) & np.isfinite(errors)], 0]
            seen, trust = np.quantile(own, LEVELS), len(own) / (len(own) + _ENOUGH_ERRORS)
            shapes.append(trust * (seen - seen[MEDIAN]) + (1 - trust) * 1.25 * NORMAL_SCORES)
        return arrays | {"shapes": np.array(shapes)}

    def predict(self, samples: Samples) -> Floats:
        shapes = self.arrays["shapes"].take(samples.lead, axis=0, mode="clip")
        spread = self._error_size(samples, self.arrays)[:, None] * shapes
        return np.exp((self._point(samples, self.arrays)[:, None] + spread).clip(-10, 10))

    @classmethod
    def _learn(cls, samples: Samples, y: Floats, seed: int) -> Arrays:
        """The arrays that `_point` needs. `y` (n,) is the logarithm of each row's target."""
        return {}

    @classmethod
    @abstractmethod
    def _point(cls, samples: Samples, arrays: Arrays) -> Floats:
        """The logarithm of each row's forecast."""

    @classmethod
    def _errors(cls, samples: Samples, y: Floats, arrays: Arrays, seed: int) -> Floats:
        """The errors in `y` that set the bands, (n,). A small model may use its training rows."""
        return y - cls._point(samples, arrays)

    @staticmethod
    def _error_size(samples: Samples, arrays: Arrays) -> Floats:
        """Each row's expected size of error, (n,): its own volatility, drawn to the pool's."""
        return 0.7 * first_known(samples["volatility"], arrays["usual"]) + 0.3 * arrays["usual"]


class FlexibleRatioModel(RatioModel):
    """A model that fits its training rows too well to take its bands from them.

    Its errors come from the last third of the days, forecast by a fit to the rest.
    """

    @classmethod
    def _errors(cls, samples: Samples, y: Floats, arrays: Arrays, seed: int) -> Floats:
        days, errors = np.unique(samples.day), np.full(len(y), np.nan)
        if len(days) > 1:
            late = samples.day >= days[len(days) * 2 // 3]
            earlier = cls._learn(samples.take(~late), y[~late], seed)
            errors[late] = y[late] - cls._point(samples.take(late), earlier)
        return errors


class Monthly(RatioModel):
    """A model of monthly figures. `min_days` then counts months; `refit_days` is still days."""

    min_days = 12
    refit_days = 180
