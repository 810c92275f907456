"""A ridge regression for each time of day."""

import numpy as np

from winnow.kinds.load.features import usual_load
from winnow.models.model import Model
from winnow.models.residuals import error_bands, held_out, with_bands
from winnow.models.ridge import solve_ridge
from winnow.models.samples import Samples
from winnow.models.scaling import moments, standardised
from winnow.timeline.arrays import Arrays, Floats, Mask

_BENDS = (-0.6, 0.3, 1.3)
"""In standard deviations of each temperature: heating ends, cooling begins, heat hurts."""
_PENALTY = 3.0


class SlotRegression(Model):
    """Linear in everything but temperature. It is the model that can follow a record heat wave."""

    name = "regression"
    min_days = 14
    refit_days = 7
    products = ("day_ahead", "intraday")

    @classmethod
    def reads(cls, feature: str) -> bool:
        return not feature.startswith("hour_")

    @classmethod
    def fit(cls, samples: Samples, seed: int) -> Arrays:
        arrays = moments(samples.x)
        x, y, unseen = _design(samples, arrays), samples.target, held_out(samples.day)
        # Less last week's mean at that time, so that with few days it falls back on that.
        y = y - usual_load(samples)

        def slopes(rows: Mask) -> Floats:
            found = []
            for slot in range(samples.slot.max() + 1):
                own = rows & (samples.slot == slot)
                found.append(solve_ridge(x[own].T @ x[own], x[own].T @ y[own], _PENALTY))
            return np.array(found)

        errors = (y - (x * slopes(~unseen)[samples.slot]).sum(axis=1))[unseen]
        actual = samples.target[unseen]
        return (
            arrays
            | error_bands(actual - errors, actual)
            | {"slopes": slopes(np.ones(len(y), bool))}
        )

    def predict(self, samples: Samples) -> Floats:
        slopes = self.arrays["slopes"].take(samples.slot, axis=0, mode="clip")
        change = (_design(samples, self.arrays) * slopes).sum(axis=1)
        return with_bands(usual_load(samples) + change, self.arrays)


def _design(samples: Samples, arrays: Arrays) -> Floats:
    """Standardised features, a hinge at each bend of each temperature, and a 1, (n, columns)."""
    x = standardised(samples.x, arrays, 8)
    heat = x[:, ["temperature" in name for name in samples.names]]
    return np.hstack([x, *(np.maximum(heat - bend, 0) for bend in _BENDS), np.ones((len(x), 1))])
