"""The price forecast that needs no training."""

import numpy as np

from winnow.models.model import NORMAL_SCORES, Model
from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats, first_known


class SimilarDay(Model):
    """Last week's price for the weekend and the day after it, and the latest day's otherwise."""

    name = "naive"
    min_days = 0

    def predict(self, samples: Samples) -> Floats:
        weekly = samples["in_or_after_weekend"] > 0
        price = np.where(weekly, samples["price-week"], samples["price-1d"])
        spread = first_known(samples["change"], 0.15 * abs(price)) + 0.1 * abs(price)
        return price[:, None] + spread[:, None] * NORMAL_SCORES
