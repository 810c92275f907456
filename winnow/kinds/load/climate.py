"""The load model for days that no weather forecast reaches."""

import numpy as np

from winnow.models.model import LEVELS, NORMAL_SCORES, Model
from winnow.models.samples import Samples
from winnow.timeline.arrays import Arrays, Floats, first_known, or_zero

_CARRIED = 0.3
"""This share of the last weeks' departure from the climate is expected to last."""
_WEATHER = 0.08
"""A departure beyond this, over both the last week and the last month, is a new level."""
_LEVEL_DOUBT, _DOUBT_EACH_YEAR = 0.02, 0.03
"""How far the level may be out at once, and a year later, as shares of the load."""
_PRIOR_DAYS = 30
_WILDEST = 3.5
"""In spreads. Forecasts from before a step miss by far more, and would set every band."""


class Climate(Model):
    """Like days of earlier years, grown. Its bands are wide where those days differed."""

    name = "climate"
    min_days = 14
    refit_days = 28
    products = ("weeks_ahead",)

    @classmethod
    def fit(cls, samples: Samples, seed: int) -> Arrays:
        middle, spread = _middle_and_spread(samples)
        errors = (samples.target - middle) / spread
        errors = errors[np.isfinite(errors)].clip(-_WILDEST, _WILDEST)
        if not len(errors):
            return {"errors": NORMAL_SCORES}
        # A year that ran high says that the level is in doubt, and not that the next will too.
        shape = np.quantile(errors - errors.mean(), LEVELS)
        shape *= np.hypot(errors.std(), errors.mean()) / (errors.std() + 1e-9)
        days = len(np.unique(samples.day))
        return {"errors": (days * shape + _PRIOR_DAYS * NORMAL_SCORES) / (days + _PRIOR_DAYS)}

    def predict(self, samples: Samples) -> Floats:
        middle, spread = _middle_and_spread(samples)
        return middle[:, None] + spread[:, None] * self.arrays["errors"]


def _middle_and_spread(samples: Samples) -> tuple[Floats, Floats]:
    """Each row's expected load, and the size of its error, both (n,)."""
    week, month, quarter = (or_zero(samples[f"above.{s}"]) for s in ("week", "month", "quarter"))
    agreed = week.clip(np.minimum(month, 0), np.maximum(month, 0))
    new_level = agreed - agreed.clip(-_WEATHER, _WEATHER)
    factor = np.exp(_CARRIED * (week + month + quarter) / 3 + (1 - _CARRIED) * new_level)
    years = first_known(np.exp(samples["log_days_ahead"]) / 365, 1.0)
    doubt = np.sqrt(_LEVEL_DOUBT**2 + _DOUBT_EACH_YEAR**2 * years + (week / 3) ** 2)
    size = first_known(samples["load.size"], abs(samples["load.climate"]))
    spread = np.hypot(first_known(samples["load.swing"], _WEATHER * size), doubt * size)
    return factor * samples["load.climate"], factor * spread + 1e-9
