"""Models that learn how far output lies from a simple forecast of it, their baseline.

A leaf of a tree is flat and a network's inputs are blurred by noise, so neither follows the newest
reading closely by itself.
"""

from abc import abstractmethod
from dataclasses import replace

import numpy as np

from winnow.kinds.wind.features import USUAL_OUTPUT
from winnow.kinds.wind.power_curve import generic_output
from winnow.models.model import Model
from winnow.models.ridge import solve_ridge
from winnow.models.rowwise import times
from winnow.models.samples import Samples
from winnow.timeline.arrays import Arrays, Floats, first_known, median_known, or_zero

_STANDSTILL = -0.04
"""What no output is learnt as. A quantile that belongs at 0 then stays below it through noise."""
_FADES_FASTER = 1.0
"""The power of `fresh` by which the newest reading fades, beyond the fading of its feature."""
_PENALTY = 3.0
_SPEEDS = ("speed", "speed_smooth", "speed-3h", "speed+3h", "speed_earlier_run")
_LATEST = ("last_output", "last_promised", "hours_output", "hours_promised")
_STEADY = ("day_surprise", "hour_sin", "hour_cos")


class _FromBaseline(Model):
    """Goes before a learner among a model's bases, and hands it the output less the baseline."""

    @staticmethod
    @abstractmethod
    def _learn_baseline(samples: Samples) -> Floats:
        """The figures that `_baseline` needs."""

    @staticmethod
    @abstractmethod
    def _baseline(samples: Samples, learnt: Floats) -> Floats:
        """Each row's, as a share of capacity, (n,)."""

    @classmethod
    def fit(cls, samples: Samples, seed: int) -> Arrays:
        learnt = cls._learn_baseline(samples)
        departures = replace(samples, target=cls._departures(samples, learnt))
        return super().fit(departures, seed) | {"baseline": learnt}

    @classmethod
    def _departures(cls, samples: Samples, learnt: Floats) -> Floats:
        output = np.where(samples.target > 0, samples.target, _STANDSTILL)
        return output - cls._baseline(samples, learnt)

    def as_learnt(self, samples: Samples) -> tuple[Floats, Floats]:
        return self._departures(samples, self.arrays["baseline"]), np.ones(len(samples))

    def predict(self, samples: Samples) -> Floats:
        quantiles = super().predict(samples)  # type: ignore[safe-super]
        if "baseline" in self.arrays:  # Or it was stored by a release that learnt output itself.
            quantiles = quantiles + self._baseline(samples, self.arrays["baseline"])[:, None]
        return quantiles.clip(0, 1)


class FromLastReading(_FromBaseline):
    """The baseline is the newest reading, which fades to 0 within a few hours."""

    @staticmethod
    def _learn_baseline(samples: Samples) -> Floats:
        return np.array([_FADES_FASTER])

    @staticmethod
    def _baseline(samples: Samples, learnt: Floats) -> Floats:
        fresh = or_zero(samples["fresh"])
        return (or_zero(samples["last_output"]) + USUAL_OUTPUT * fresh) * fresh**learnt


class FromRegression(_FromBaseline):
    """The baseline is a ridge regression on forecasts of output and on their latest errors."""

    @staticmethod
    def _learn_baseline(samples: Samples) -> Floats:
        x = _terms(samples)
        typical = or_zero(median_known(x.T))
        x = first_known(x, typical)
        return np.array([typical, solve_ridge(x.T @ x, x.T @ samples.target, _PENALTY)])

    @staticmethod
    def _baseline(samples: Samples, learnt: Floats) -> Floats:
        typical, slopes = learnt
        return times(first_known(_terms(samples), typical), slopes).clip(0, 1)


def _terms(samples: Samples) -> Floats:
    """The regression's columns, (n, terms). Most have a second slope for the next hours."""
    vendors = [name for name in samples.names if name.endswith("_mw")]
    curves = generic_output(samples.with_features(_SPEEDS).x)
    x = np.c_[curves, samples.with_features([*vendors, *_LATEST]).x, np.ones(len(samples))]
    soon, surplus = or_zero(samples["fresh"])[:, None] ** 3, samples["lag.surplus"]
    return np.c_[x, x * soon, samples.with_features(_STEADY).x, surplus, surplus * curves[:, 1]]
