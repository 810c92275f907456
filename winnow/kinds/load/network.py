"""The quantile network, as it is set for load."""

from dataclasses import replace

from winnow.kinds.load.features import usual_load
from winnow.models.network import QuantileNetwork
from winnow.models.samples import Samples
from winnow.timeline.arrays import Arrays, Floats

_MAGNIFIED = 5
"""Changes in load are a few per cent, and the optimiser's steps are sized for tenths."""


class LoadNetwork(QuantileNetwork):
    """Forecasts the change from last week's mean at that time of day."""

    name = "network"
    min_days = 45
    refit_days = 14
    products = ("day_ahead", "intraday")
    members = 5
    effort = 14
    smooth = True
    sparsity = 0.0005

    @classmethod
    def jitter(cls, name: str) -> float:
        # What a whole day shares would otherwise let it learn the days by rote.
        daily = name.startswith(("latest.", "season")) or name.endswith(
            ("high", "low", "last_week")
        )
        return 0.25 if daily else 0.03

    @classmethod
    def fit(cls, samples: Samples, seed: int) -> Arrays:
        change = _MAGNIFIED * (samples.target - usual_load(samples))
        return super().fit(replace(samples, target=change), seed)

    def predict(self, samples: Samples) -> Floats:
        return usual_load(samples)[:, None] + super().predict(samples) / _MAGNIFIED
