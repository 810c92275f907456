from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from sklearn.linear_model import Ridge

from winnow.models.losses import Tariff
from winnow.valuation.game import Game, RetrainGame, RidgeGame, Truncation, Validation
from winnow.valuation.shapley import Budget, shapley

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(500, 3))
Y = X @ [1, -2, 0.5] + RANDOM.normal(size=500)
TABLE = np.c_[X, Y]
GRAMS = np.array([rows.T @ rows for rows in np.split(TABLE[:400], 40)])
VALIDATION = Validation(X[410:], Y[410:], np.full(90, 2.0), Tariff(over=3, under=1))
PRIOR = TABLE[400:410].T @ TABLE[400:410] + 2 * np.eye(4)
SMALL, LARGE = (RidgeGame(GRAMS[:days], PRIOR, VALIDATION) for days in (5, 40))
UNCUT = Budget(4096, precision=0, truncation=Truncation(0))


def exact(game):
    orders = np.array(list(permutations(range(game.players))))
    return game.marginals(orders, Truncation(0)).mean(axis=0)


def test_the_stand_in_is_the_game_of_retraining_a_ridge_regression():
    def ridge(x, y, unseen):
        return Ridge(2, fit_intercept=False).fit(x, y).predict(unseen)

    rows = np.split(np.arange(50), 5)
    retrained = RetrainGame(ridge, X, Y, rows, np.arange(400, 410), VALIDATION)
    assert_allclose(exact(SMALL), exact(retrained), atol=1e-3)


@pytest.mark.parametrize("truncation", [Truncation(0), Truncation(0.01, 0.3)])
def test_the_kernel_agrees_with_a_plain_loop_and_cuts_orders_at_the_same_place(truncation):
    orders = np.argsort(np.random.default_rng(1).random((37, 40)))
    ours, plain = LARGE.marginals(orders, truncation), Game.marginals(LARGE, orders, truncation)
    assert_allclose(ours, plain, atol=1e-3)
    assert (plain == 0).any() == bool(truncation.tolerance)


def test_efficiency():
    assert shapley(LARGE, UNCUT, 1).values.sum() == pytest.approx(
        LARGE.whole - LARGE.empty, rel=1e-4
    )


def test_symmetry_and_the_null_player():
    game = replace(SMALL, grams=np.array([GRAMS[0], GRAMS[1], GRAMS[0], 0 * GRAMS[0], GRAMS[2]]))
    values, found = exact(game), shapley(game, UNCUT, 1)
    assert values[0] == pytest.approx(values[2], abs=1e-4)
    assert abs(found.values[0] - found.values[2]) < 4 * np.hypot(*found.errors[[0, 2]])
    assert abs(found.values[3]) < 1e-4


def test_sampling_agrees_with_enumeration_and_its_standard_errors_are_honest():
    runs = [shapley(SMALL, replace(UNCUT, permutations=512), seed) for seed in range(60)]
    misses = np.array([(run.values - exact(SMALL)) / run.errors for run in runs])
    assert abs(misses.mean()) < 0.2
    assert 0.8 < misses.std() < 1.25


def test_a_seed_repeats_exactly_on_any_number_of_threads():
    assert_equal(shapley(LARGE, UNCUT, 7), shapley(LARGE, replace(UNCUT, threads=3), 7))


def test_sampling_stops_on_convergence_or_on_its_budget():
    found = shapley(LARGE, Budget(10**6, precision=0.05), 1)
    assert found.permutations < 10**5
    assert np.sqrt(np.mean(found.errors**2)) <= 0.05 * found.values.std()
    assert shapley(LARGE, Budget(200, precision=1e-9), 1).permutations == 200
