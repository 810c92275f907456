"""The load forecast that needs no training."""

from winnow.models.model import NORMAL_SCORES, Model
from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats, first_known


class SameTimeLastWeek(Model):
    """Last week's load, or else the newest at that time of day, or else the newest of all."""

    name = "naive"
    min_days = 0

    def predict(self, samples: Samples) -> Floats:
        load = first_known(samples["load-week"], samples["load-day"], samples["load-last"])
        return load[:, None] + 0.08 * abs(load)[:, None] * NORMAL_SCORES
