"""How Levenberg-Marquardt steps, and when it stops."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.linear_model import BayesianRidge

from winnow.kinds.load.marquardt import levenberg_marquardt


def in_the_valley(size=1.0, **limits):
    """Rosenbrock's function plus 0.01, from its usual start: the weights, and each step's cost."""
    costs = []

    def errors(w):
        return size * torch.stack([10 * (w[1] - w[0] ** 2), 1 - w[0], 0.1 + 0 * w[0]])

    def jacobian(w):
        costs.append(float(errors(w).square().sum()))
        return torch.autograd.functional.jacobian(errors, w)

    first = torch.tensor([-1.2, 1], dtype=torch.float64)
    return levenberg_marquardt(errors, jacobian, first, False, **limits).weights, np.array(costs)


@pytest.mark.parametrize("size", [0.1, 1, 100])
def test_every_step_goes_downhill_to_rosenbrocks_minimum(size):
    weights, costs = in_the_valley(size)
    assert (np.diff(costs) < 0).all()
    assert_allclose(weights, [1, 1], atol=0.01)


@pytest.mark.parametrize("size", [0.1, 100])
def test_it_stops_at_the_first_step_that_gains_less_than_its_share(size):
    _, every = in_the_valley(size, tolerance=0)
    first_small = np.argmax(-np.diff(every) < 0.01 * every[:-1])
    assert len(in_the_valley(size, tolerance=0.01)[1]) == first_small + 1 < len(every)


def test_with_small_inputs_and_little_noise_it_is_still_bayesian_ridge():
    random = np.random.default_rng(0)
    x = random.normal(0, 0.05, (30, 12))
    y = x @ random.normal(size=12) + random.normal(0, 0.1, 30)
    slope, seen, first = torch.tensor(x), torch.tensor(y), torch.zeros(12, dtype=torch.float64)
    found = levenberg_marquardt(lambda w: slope @ w - seen, lambda _: slope, first, True, 300, 0)
    theirs = BayesianRidge(tol=1e-10, fit_intercept=False).fit(x, y)
    assert_allclose(found.weights, theirs.coef_, atol=1e-3)
