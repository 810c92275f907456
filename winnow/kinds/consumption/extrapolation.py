"""Models that read only a series' own past: Holt-Winters and the grey model."""

from itertools import product

import numpy as np

from winnow.kinds.consumption import classical
from winnow.kinds.consumption.features import months_ahead, past_months
from winnow.models.ratio import Monthly
from winnow.models.samples import Samples
from winnow.timeline.arrays import Arrays, Floats

_RATES = list(product((0.05, 0.15, 0.4), (0.002, 0.02), (0.15, 0.3)))


class HoltWinters(Monthly):
    """Damped Holt-Winters on logarithms, at the rates that have served the pool best."""

    name = "holt_winters"

    @classmethod
    def _learn(cls, samples: Samples, y: Floats, seed: int) -> Arrays:
        (past, row), ahead = past_months(samples), months_ahead(samples)

        def loss(rates: tuple[float, ...]) -> float:
            return abs(y - classical.holt_winters(np.log(past), *rates)[row, ahead]).mean()

        return {"rates": np.array(min(_RATES, key=loss))}

    @classmethod
    def _point(cls, samples: Samples, arrays: Arrays) -> Floats:
        past, row = past_months(samples)
        return classical.holt_winters(np.log(past), *arrays["rates"])[row, months_ahead(samples)]


class Grey(Monthly):
    """GM(1,1) through the same month of the last five years."""

    name = "grey"

    @classmethod
    def _point(cls, samples: Samples, arrays: Arrays) -> Floats:
        past, row = past_months(samples)
        forecast = classical.grey(past[:, -60:].reshape(-1, 5, 12).transpose(0, 2, 1))
        return np.log(np.maximum(forecast[row, months_ahead(samples)], 0.02))
