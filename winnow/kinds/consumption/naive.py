"""The seasonal naive forecast."""

import numpy as np

from winnow.kinds.consumption.features import months_ahead, past_months
from winnow.models.model import NORMAL_SCORES, Model
from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats, first_known

_SPREAD_WITHOUT_A_YEAR = 0.15


class SameMonthLastYear(Model):
    """Last year's figure, with bands as wide as the recent changes from year to year."""

    name = "naive"
    min_days = 0

    def predict(self, samples: Samples) -> Floats:
        past, row = past_months(samples)
        spread = first_known(1.25 * samples["volatility"], _SPREAD_WITHOUT_A_YEAR).clip(0.005, 1)
        return past[row, months_ahead(samples) - 12][:, None] * np.exp(
            spread[:, None] * NORMAL_SCORES
        )
