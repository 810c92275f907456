"""The seasonal naive forecast."""

import numpy as np

from winnow.models.model import NORMAL_SCORES, Model
from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats, first_known

_SPREAD_WITHOUT_A_YEAR = 0.15


class SameMonthLastYear(Model):
    """Last year's figure, with bands as wide as the recent changes from year to year."""

    name = "naive"
    min_days = 0

    def predict(self, samples: Samples) -> Floats:
        # The scale is the recent mean, so 1 is the best guess for a month never seen.
        centre = first_known(samples["last_year"], 1.0)
        spread = first_known(1.25 * samples["yearly_change"], _SPREAD_WITHOUT_A_YEAR)
        return centre[:, None] * np.exp(spread.clip(0.005, 1)[:, None] * NORMAL_SCORES)
