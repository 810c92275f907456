"""The general models, as they are set for wind."""

import re

from winnow.kinds.wind.baselines import FromLastReading, FromRegression
from winnow.models.boosting import Boosting
from winnow.models.forest import QuantileForest, SearchedForest
from winnow.models.model import Model
from winnow.models.network import QuantileNetwork
from winnow.timeline.arrays import Arrays

_SLOW = re.compile("temperature|pressure|humidity")


class _OnWeather(Model):
    @classmethod
    def reads(cls, feature: str) -> bool:
        # Output days ago says nothing that the weather does not, and lets days be learnt by rote.
        return not feature.startswith("lag.")


class Forest(_OnWeather, FromRegression, QuantileForest):
    """Extremely randomised trees, on the errors of a regression."""

    trees = 54

    @classmethod
    def reads(cls, feature: str) -> bool:
        return feature == "lag.surplus" or super().reads(feature)


class SmallForest(Forest):
    """Fewer trees on fewer rows, which is enough to value the training days."""

    trees = 20
    rows_a_day = 6


class RandomForest(_OnWeather, SearchedForest):
    """Breiman's forest, which searches for each split."""

    name = "random_forest"


class Xgboost(_OnWeather, Boosting):
    """Boosted trees."""


class Network(_OnWeather, FromLastReading, QuantileNetwork):
    """Flexible enough for wakes and terrain, where a farm's history is long and steady."""

    name = "network"
    min_days = 30
    members = 4
    rows_a_day = 96

    def __init__(self, arrays: Arrays) -> None:
        super().__init__(arrays)
        if "baseline" not in arrays:  # Stored by a release whose members each gave a share.
            self.bounds = (0.0, 1.0)

    @classmethod
    def jitter(cls, name: str) -> float:
        # These change so slowly that they tell the network which week it is.
        return 1.5 if _SLOW.search(name) else 0.1 if "direction" in name else 0.2


class SmoothNetwork(Network):
    """Little more than a fitted power curve, for histories that are short or keep changing."""

    name = "smooth_network"
    min_days = 5
    members = 3
    most_days = 240
    smooth = True
    sparsity = 0.007
    half_life_days = 60
    refit_days = 7
