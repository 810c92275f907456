"""The general models, as they are set for solar. Each learns output against the clear-sky curve."""

import re
from dataclasses import replace

from winnow.models.boosting import Boosting
from winnow.models.forest import QuantileForest
from winnow.models.model import Model
from winnow.models.network import QuantileNetwork
from winnow.models.samples import Samples
from winnow.timeline.arrays import Arrays, Floats

_FLOOR = 0.2
"""Added to the curve, or the wild ratios of dawn and dusk would count for more than noon's."""
_SLOW = re.compile("temperature|pressure|^day_|^week_")
_CERTAIN = ("clear", "sun_height", "past_noon", "expected")


class _AgainstClearSky(Model):
    """A season that training has not seen then differs only in its curve, which is known."""

    @classmethod
    def fit(cls, samples: Samples, seed: int) -> Arrays:
        return super().fit(replace(samples, target=samples.target / _curve(samples)), seed)

    def predict(self, samples: Samples) -> Floats:
        return super().predict(samples) * _curve(samples)[:, None]  # type: ignore[safe-super]


def _curve(samples: Samples) -> Floats:
    return samples["clear"] + _FLOOR


class Forest(_AgainstClearSky, QuantileForest):
    """Extremely randomised trees. On fewer days, they would have seen only one kind of sky."""

    min_days = 10

    def as_learnt(self, samples: Samples) -> tuple[Floats, Floats]:
        return samples.target / _curve(samples), _curve(samples)


class SmallForest(Forest):
    """Fewer trees on fewer rows, which is enough to value the training days."""

    trees = 20
    rows_a_day = 6


class Xgboost(_AgainstClearSky, Boosting):
    """Boosted trees."""


class Network(_AgainstClearSky, QuantileNetwork):
    """Flexible enough for shadows, and for the habits of a weather model."""

    name = "network"
    min_days = 30
    members = 4
    rows_a_day = 48
    bounds = (0.0, 2.0)

    @classmethod
    def jitter(cls, name: str) -> float:
        if name in _CERTAIN:
            return 0.05
        # These change so slowly that they tell the network which week it is.
        return 1.0 if _SLOW.search(name) else 0.15


class SmoothNetwork(Network):
    """It forgets within months, since haze, dust and a weather model's errors go by the season."""

    name = "smooth_network"
    min_days = 10
    members = 3
    most_days = 240
    smooth = True
    half_life_days = 45
    refit_days = 7
