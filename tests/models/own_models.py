"""A user's own module. Its first model is the one that docs/models.md shows."""

import numpy as np

from winnow.models import LEVELS, Arrays, Floats, Model, Samples


class Climatology(Model):
    name = "climatology"
    min_days = 30

    @classmethod
    def fit(cls, samples: Samples, seed: int) -> Arrays:  # Runs in the pool. Import torch here.
        return {"quantiles": np.quantile(samples.target, LEVELS)}

    def predict(self, samples: Samples) -> Floats:  # (rows, levels), in multiples of the scale
        return np.tile(self.arrays["quantiles"], (len(samples), 1))


class Everywhere(Climatology):
    name = "everywhere"
    kinds = ("load",)


class NewestReading(Model):
    """It would be perfect if it could see its own interval."""

    name = "newest"
    min_days = 1
    reads_history = True

    def predict(self, samples):
        newest = [
            np.r_[0, history.readings.value[history.readings.time <= start]][-1]
            for history, start in zip(
                map(samples.history, range(len(samples))), samples.start, strict=True
            )
        ]
        return np.outer(newest / samples.scale, np.ones(len(LEVELS)))


class Flat(Climatology):
    name = "flat"

    def predict(self, samples):
        return np.zeros(len(samples))
