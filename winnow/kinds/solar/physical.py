"""The solar forecasts that need no training: by the forecast light, and by the sun alone."""

import numpy as np

from winnow.kinds.solar.features import USUAL_CLEARNESS
from winnow.models.beta import beta_quantiles
from winnow.models.model import Model
from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats, first_known, or_zero

_TRUST_IN_LIGHT = 0.9
_WITH_LIGHT, _WITHOUT_LIGHT = 4.0, 2.0
"""The concentration of output between nothing and the brightest that it can be."""


class Physical(Model):
    """What the panels make of the forecast light, less what they have lately fallen short by."""

    name = "physical"
    min_days = 0

    def predict(self, samples: Samples) -> Floats:
        surprise = or_zero(samples["week_surprise"]) + or_zero(samples["last_surprise"])
        expected = samples["expected"] * (1 + surprise)
        mean = _TRUST_IN_LIGHT * expected + (1 - _TRUST_IN_LIGHT) * or_zero(_lately(samples))
        quantiles = _spread(or_zero(mean), or_zero(samples["clear"]), _WITH_LIGHT)
        return np.where(np.isnan(mean)[:, None], np.nan, quantiles)


class ClearnessPersistence(Model):
    """The clear-sky curve, dimmed as the last reading was, which fades into the last week's."""

    name = "naive"
    min_days = 0

    def predict(self, samples: Samples) -> Floats:
        return _spread(_lately(samples), samples["clear"], _WITHOUT_LIGHT)


def _lately(samples: Samples) -> Floats:
    week, last = (first_known(samples[f"{span}_clearness"], 0.0) for span in ("week", "last"))
    return USUAL_CLEARNESS * samples["clear"] * (1 + 0.6 * week + 0.7 * last)


def _spread(mean: Floats, clear: Floats, concentration: float) -> Floats:
    """Quantiles about a mean. A cold day, or the edge of a cloud, passes the clear-sky curve."""
    brightest = np.maximum(1.1 * clear + np.minimum(clear, 0.02), 1.05 * mean) + 1e-9
    shares = beta_quantiles(mean / brightest, np.full(len(mean), concentration))
    return shares * brightest[:, None]
