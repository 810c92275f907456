"""The wind forecast that needs no weather."""

from winnow.kinds.wind.features import USUAL_OUTPUT
from winnow.models.beta import beta_quantiles
from winnow.models.model import Model
from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats, first_known

_CONCENTRATION = 1.6
"""Hourly output piles up at nothing and at full power, as a beta distribution this flat does."""


class FadingPersistence(Model):
    """The last reading, fading into the usual spread of a farm's output about its recent mean."""

    name = "naive"
    min_days = 0

    def predict(self, samples: Samples) -> Floats:
        usual = 0.7 * first_known(samples["lag.usual"], USUAL_OUTPUT) + 0.3 * USUAL_OUTPUT
        fresh = first_known(samples["fresh"], 0.0)
        last = first_known(samples["last_output"], 0.0) + fresh * USUAL_OUTPUT
        mean = last + (1 - fresh) * usual
        concentration = (_CONCENTRATION + 1) / (1.01 - fresh**2) - 1
        return beta_quantiles(mean, concentration)
