from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

from winnow.models.losses import Tariff
from winnow.valuation.game import RidgeGame, day_grams
from winnow.valuation.shapley import shapley

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(90, 3))
Y = X @ [1, -2, 0.5] + RANDOM.normal(size=90)
DAY = np.arange(50) // 10


def game_of(grams):
    return RidgeGame(grams, 2 * np.eye(4), X[50:], Y[50:], np.ones(40), Tariff(over=3, under=1))


GAME = game_of(day_grams(X[:50], Y[:50], DAY))


def test_a_coalitions_utility_is_that_of_a_ridge_trained_on_it():
    rows = np.flatnonzero(np.isin(DAY, [1, 3]))
    error = Ridge(2, fit_intercept=False).fit(X[rows], Y[rows]).predict(X[50:]) - Y[50:]
    assert GAME.utility(np.array([1, 3])) == pytest.approx(-np.maximum(3 * error, -error).sum())


def test_values_add_up_to_what_all_the_days_gain():
    gain = GAME.utility(np.arange(5)) - GAME.utility(np.arange(0))
    assert shapley(GAME, 10, seed=1).values.sum() == pytest.approx(gain)


def test_values_agree_with_exact_enumeration_within_their_errors():
    exact = np.zeros(5)
    for order in map(np.array, permutations(range(5))):
        exact[order] += np.diff([GAME.utility(order[:size]) for size in range(6)]) / 120
    found = shapley(GAME, 2000, seed=1)
    assert (abs(found.values - exact) < 4 * found.errors).all()
    assert_allclose(found.values, exact, atol=0.1 * exact.mean())
