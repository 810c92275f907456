"""The load forecast that needs no training."""

import numpy as np

from winnow.models.model import NORMAL_SCORES, Model
from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats, first_known

_SPREAD = 0.08


class SameTimeLastWeek(Model):
    """Last week's load, and for the next few hours, moved by how far the newest reading is off."""

    name = "naive"
    min_days = 0

    def predict(self, samples: Samples) -> Floats:
        middle = samples["load.week"] + np.nan_to_num(samples["fresh.week"])
        spread = first_known(samples["spread"], _SPREAD)
        return middle[:, None] + spread[:, None] * NORMAL_SCORES
