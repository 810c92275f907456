"""Any scikit-learn regressor as a model."""

import copyreg
from abc import ABCMeta
from functools import cache
from typing import Any, ClassVar, cast

import numpy as np

from winnow.models.model import Model
from winnow.models.residuals import error_bands, held_out, with_bands
from winnow.models.samples import Samples
from winnow.models.scaling import moments, standardised
from winnow.timeline.arrays import Floats

_FARTHEST = 8
"""In standard deviations."""


class Regressor(Model):
    """Its features are standardised, with a missing value as the mean, so any estimator will do.

    The bands are the errors of a trial in which every fifth day was held out.
    """

    min_days = 10
    estimator: ClassVar[Any]
    """It is cloned for each fit, and never fitted itself."""

    @classmethod
    def fit(cls, samples: Samples, seed: int) -> dict[str, Any]:
        scaling, y, unseen = moments(samples.x), samples.target, held_out(samples.day)
        x = standardised(samples.x, scaling, _FARTHEST)
        trial = cls._fitted(x[~unseen], y[~unseen], seed)
        bands = error_bands(np.ravel(trial.predict(x[unseen])), y[unseen])
        return scaling | bands | {"estimator": cls._fitted(x, y, seed)}

    def predict(self, samples: Samples) -> Floats:
        estimator: Any = self.arrays["estimator"]
        point = estimator.predict(standardised(samples.x, self.arrays, _FARTHEST))
        return with_bands(np.ravel(point), self.arrays)

    @classmethod
    def _fitted(cls, x: Floats, y: Floats, seed: int) -> Any:
        """Seeded wherever the user has not seeded it, so that runs repeat."""
        from sklearn.base import clone

        estimator = clone(cls.estimator)
        unseeded = [
            name
            for name, value in estimator.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        return estimator.set_params(**dict.fromkeys(unseeded, seed)).fit(x, y)


class _MadeAtRunTime(ABCMeta):
    """The type of a subclass that no module holds. It goes to the process pool as its recipe."""


@cache
def regressor_model(name: str, estimator: Any) -> type[Model]:
    """The model that competes under this name."""
    made = _MadeAtRunTime(name, (Regressor,), {"name": name, "estimator": estimator})
    return cast(type[Model], made)


def _recipe(model: Any) -> tuple[Any, tuple[str, Any]]:
    return regressor_model, (model.name, model.estimator)


copyreg.pickle(_MadeAtRunTime, _recipe)
