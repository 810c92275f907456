"""The load forecast that needs no training."""

from winnow.models.model import NORMAL_SCORES, Model
from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats

_SPREAD = 0.08


class SameTimeLastWeek(Model):
    """Last week's load, and for the next few hours, moved by how far the newest reading is off."""

    name = "naive"
    min_days = 0

    def predict(self, samples: Samples) -> Floats:
        return (samples["load.week"] + samples["fresh.week"])[:, None] + _SPREAD * NORMAL_SCORES
