"""A generic power curve: what a young farm is forecast by until its own history says better."""

import numpy as np
from scipy.special import expit

from winnow.models.model import NORMAL_SCORES, Model
from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats, mean_known

_HALF_POWER_MS, _SLOPE = 8.0, 0.62
_ERROR_MS, _ERROR_SHARE = 1.2, 0.1


def generic_output(speed: Floats) -> Floats:
    """A farm's share of capacity at a hub speed in m/s. It is flatter than one turbine's curve."""
    return (1.03 * expit(_SLOPE * (speed - _HALF_POWER_MS)) - 0.04).clip(0, 1)


class PowerCurve(Model):
    """The curve at each quantile of the wind, which is uncertain by a usual forecast error."""

    name = "power_curve"
    min_days = 0

    def predict(self, samples: Samples) -> Floats:
        speed = mean_known(np.c_[samples["speed"], samples["speed_smooth"]])[:, None]
        return generic_output(speed + (_ERROR_MS + _ERROR_SHARE * speed) * NORMAL_SCORES)
