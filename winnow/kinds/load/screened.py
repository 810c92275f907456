"""A feed-forward network on the inputs that an ElasticNet has kept."""

import warnings
from collections.abc import Sequence

import numpy as np

from winnow.models.model import Model
from winnow.models.residuals import error_bands, held_out, with_bands
from winnow.models.rowwise import times
from winnow.models.samples import Samples
from winnow.models.scaling import moments, standardised
from winnow.timeline.arrays import Arrays, Floats

_UNITS, _MOST_INPUTS, _MOST_ROWS = 10, 32, 6000


class BayesianNetwork(Model):
    """One layer of tanh units, trained by Levenberg-Marquardt with Bayesian regularisation."""

    name = "bayesian_network"
    min_days = 21
    refit_days = 28

    @classmethod
    def fit(cls, samples: Samples, seed: int) -> Arrays:
        random, unseen = np.random.default_rng(seed), held_out(samples.day)
        rows = random.permutation(np.flatnonzero(~unseen))[:_MOST_ROWS]
        table = np.c_[samples.x, samples.target - _climate(samples)]
        arrays = moments(table)
        z = standardised(table, arrays, 8)[rows]
        arrays["kept"] = screen(z[:, :-1], z[:, -1])
        x = _inputs(samples.take(rows), arrays)
        initial = random.normal(0, 0.5 / np.sqrt(x.shape[1]), (x.shape[1] + 1) * _UNITS + 1)
        arrays["weights"] = cls._train(x, z[:, -1], initial, seed)
        return arrays | error_bands(_point(samples.take(unseen), arrays), samples.target[unseen])

    @classmethod
    def _train(cls, x: Floats, y: Floats, initial: Floats, seed: int) -> Floats:
        """The flat weights that fit `x` (n, inputs) to `y` (n,), starting from `initial`."""
        from winnow.kinds.load.training import by_marquardt

        return by_marquardt(x, y, initial)

    def predict(self, samples: Samples) -> Floats:
        return with_bands(_point(samples, self.arrays), self.arrays)

    def screened(self, features: Sequence[str]) -> list[str]:
        return [features[column] for column in self.arrays["kept"]]


class BackpropNetwork(BayesianNetwork):
    """The same network, trained by plain back-propagation."""

    name = "backprop_network"

    @classmethod
    def _train(cls, x: Floats, y: Floats, initial: Floats, seed: int) -> Floats:
        from winnow.kinds.load.training import by_backpropagation

        return by_backpropagation(x, y, initial, seed)


def screen(x: Floats, y: Floats) -> np.ndarray:
    """The numbers of the columns of standardised `x` that an ElasticNet keeps, strongest first.

    It sees each column's absolute value too, since load rises with both heat and cold.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import ElasticNet

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        # Only the order of the slopes is used, and that settles long before they do.
        slopes = ElasticNet(0.004, l1_ratio=0.5, precompute=True).fit(np.c_[x, abs(x)], y).coef_
    strength = abs(slopes * np.c_[x, abs(x)].std(axis=0)).reshape(2, -1).sum(axis=0)
    order = np.argsort(-strength, kind="stable")[:_MOST_INPUTS]
    return order[strength[order] > 0]


def _inputs(samples: Samples, arrays: Arrays) -> Floats:
    """The kept features, standardised, and a constant, (n, kept + 1)."""
    x = standardised(np.c_[samples.x, np.zeros(len(samples))], arrays, 8)  # The last is the target.
    return np.c_[x[:, arrays["kept"]], np.ones(len(x))]


def _point(samples: Samples, arrays: Arrays) -> Floats:
    """The network's forecast of each row's target, (n,)."""
    x, weights = _inputs(samples, arrays), arrays["weights"]
    inner, outer = weights[: -_UNITS - 1].reshape(-1, _UNITS), weights[-_UNITS - 1 : -1]
    point = times(np.tanh(times(x, inner)), outer) + weights[-1]
    return point * arrays["deviation"][-1] + arrays["mean"][-1] + _climate(samples)


def _climate(samples: Samples) -> Floats:
    """Weeks ahead, the network learns the departure from this. For the next days it is 0."""
    return np.nan_to_num(samples["load.climate"])
