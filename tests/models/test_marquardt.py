import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.optimize import least_squares
from sklearn.linear_model import BayesianRidge

from winnow.kinds.load.marquardt import levenberg_marquardt
from winnow.kinds.load.screened import screen

RANDOM = np.random.default_rng(0)


def solve(errors, first, bayesian):
    def jacobian(weights):
        return torch.autograd.functional.jacobian(errors, weights)

    return levenberg_marquardt(errors, jacobian, torch.tensor(first), bayesian, 300, 1e-14)


def test_it_fits_a_damped_wave_as_scipy_does():
    time, first = torch.linspace(0, 4, 40, dtype=torch.float64), np.array([1.0, 0.2, 2.5])
    seen = 2 * torch.exp(-0.7 * time) * torch.cos(3 * time) + torch.tensor(
        RANDOM.normal(0, 0.05, 40)
    )

    def errors(w):
        return w[0] * torch.exp(-w[1] * time) * torch.cos(w[2] * time) - seen

    theirs = least_squares(
        lambda w: errors(torch.tensor(w)).numpy(), first, method="lm", xtol=1e-14, ftol=1e-14
    )
    assert_allclose(solve(errors, first, bayesian=False).weights, theirs.x, rtol=1e-6)


def test_on_a_linear_model_its_penalties_are_those_of_bayesian_ridge():
    x = RANDOM.normal(size=(30, 12))
    y = x @ RANDOM.normal(0, 0.5, 12) + RANDOM.normal(size=30)
    found = solve(lambda w: torch.tensor(x) @ w - torch.tensor(y), np.zeros(12), bayesian=True)
    theirs = BayesianRidge(tol=1e-10, fit_intercept=False).fit(x, y)
    assert_allclose(found.weights, theirs.coef_, atol=1e-4)
    gamma = 12 - theirs.lambda_ * np.trace(theirs.sigma_)
    assert found.effective_weights == pytest.approx(gamma, abs=0.01)


def test_screening_keeps_a_straight_and_a_v_shaped_input_and_drops_noise():
    x = RANDOM.normal(size=(5000, 6))
    assert screen(x, x[:, 4] + abs(x[:, 1]) + RANDOM.normal(0, 0.02, 5000)).tolist() == [4, 1]
