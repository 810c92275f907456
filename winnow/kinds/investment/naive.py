"""The yearly forecast that needs no training."""

import numpy as np

from winnow.models.model import NORMAL_SCORES, Model
from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats, first_known

_USUAL_CHANGE = 0.22


class LastYear(Model):
    """Last year's amount, with bands between its own changes and the usual ones."""

    name = "naive"
    min_days = 0

    def predict(self, samples: Samples) -> Floats:
        spread = 0.6 * (first_known(samples["volatility"], _USUAL_CHANGE) + _USUAL_CHANGE)
        return first_known(samples["last"], 1.0)[:, None] * np.exp(spread[:, None] * NORMAL_SCORES)
