"""The load network's training, against automatic derivatives and data whose truth is known."""

import numpy as np
import torch
from numpy.testing import assert_allclose

from winnow.kinds.load.marquardt import levenberg_marquardt
from winnow.kinds.load.training import by_marquardt


def network(x, weights):
    """One layer of tanh units: the inner weights, then the outer ones, then a bias."""
    x, weights = torch.as_tensor(x), torch.as_tensor(weights)
    units = (len(weights) - 1) // (x.shape[1] + 1)
    inner, outer, bias = weights.split([x.shape[1] * units, units, 1])
    return torch.tanh(x @ inner.reshape(-1, units)) @ outer + bias


def inputs(random, rows):
    return np.c_[random.normal(size=(rows, 2)), np.ones(rows)]


def test_it_finds_the_weights_of_the_network_that_made_the_data():
    random, truth = np.random.default_rng(0), np.array([2, -1, 0.5, 2, 1, -0.5, 1.5, -1, 0.3])
    x = inputs(random, 400)
    y = network(x, truth).numpy() + random.normal(0, 0.01, 400)
    assert_allclose(by_marquardt(x, y, truth + random.normal(0, 0.4, 9)), truth, atol=0.03)


def test_its_derivatives_lead_where_automatic_ones_do():
    random = np.random.default_rng(0)
    x, first = inputs(random, 60), random.normal(0, 0.5, 13)
    y = np.sin(2 * x[:, 0]) + 0.5 * x[:, 1] + random.normal(0, 0.2, 60)

    def errors(weights):
        return network(x, weights) - torch.tensor(y)

    def jacobian(weights):
        return torch.autograd.functional.jacobian(errors, weights)

    automatic = levenberg_marquardt(errors, jacobian, torch.tensor(first), bayesian=True)
    assert_allclose(by_marquardt(x, y, first), automatic.weights, atol=1e-3)


def test_forty_one_weights_do_not_learn_sixty_rows_of_pure_noise():
    random = np.random.default_rng(0)
    x, unseen = inputs(random, 60), inputs(random, 500)
    weights = by_marquardt(x, random.normal(size=60), random.normal(0, 0.3, 41))
    # The truth is 0. Least squares would keep √(41/60) of the noise even on its own rows.
    assert network(unseen, weights).square().mean().sqrt() < 0.3
