"""The game of a forest with fixed leaves: its known answers, and Shapley's axioms."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from winnow.models.losses import Tariff
from winnow.valuation.api import study_of
from winnow.valuation.forest_game import ForestGame, forest_game
from winnow.valuation.game import Game, SumOfGames, Truncation
from winnow.valuation.leaves import Leaves
from winnow.valuation.shapley import Budget, shapley

CELLS = np.arange(8)
UNCUT = Budget(2048, precision=0, truncation=Truncation(0))


def game_of(outcomes, truths, kinship=None, tariff=(1, 1), prior_share=1e-6):
    """Each player has one row. Outcomes are whole numbers, and each cell is 1 wide."""
    kinship = np.ones((len(outcomes), len(truths))) if kinship is None else kinship
    below, truth = (np.float32(np.c_[list(one)] <= CELLS) for one in (outcomes, truths))
    players, worth = np.arange(len(outcomes) + 1), np.ones(truth.shape)
    return ForestGame(
        csr_array(np.float32(kinship)), players, below, truth, worth, Tariff(*tariff), prior_share
    )


def drawn(players, seed):
    random = np.random.default_rng(seed)
    kinship = random.random((players, 30)) * (random.random((players, 30)) < 0.4)
    return game_of(random.integers(0, 8, players), random.integers(0, 8, 30), kinship, (3, 1), 0.2)


def exact(game):
    orders = np.array(list(permutations(range(game.players))))
    return game.marginals(orders, Truncation(0)).mean(axis=0)


def test_a_sure_forecast_costs_what_the_tariff_says():
    game = game_of([1, 6], [4], tariff=(30, 10))
    assert game.utility(np.array([0])) == pytest.approx(-3 * 10, rel=1e-4)
    assert game.utility(np.array([1])) == pytest.approx(-2 * 30, rel=1e-4)


def test_at_equal_prices_the_loss_is_the_textbook_crps():
    outcomes = np.array([0, 2, 3, 7])
    crps = abs(outcomes - 5).mean() - abs(outcomes - outcomes[:, None]).mean() / 2
    assert game_of(outcomes, [5]).whole == pytest.approx(-crps, rel=1e-4)


def test_the_true_distribution_costs_least_at_any_prices():
    game = game_of([1, 1, 1, 5, 5, 5], [1, 1, 5], tariff=(5, 1))
    honest, *others = (game.utility(np.array(c)) for c in ([0, 1, 3], [0], [0, 3], [0, 1, 2, 3]))
    assert honest > max(others)


def test_a_right_day_and_a_wrong_one_have_the_values_of_a_hand_calculation():
    # Alone they lose 0 and 4. Together they lose 1, and so does the prior, which is half of each.
    assert_allclose(exact(game_of([2, 6], [2])), [(1 + 3) / 2, (-3 - 1) / 2], atol=1e-3)


@pytest.mark.parametrize("truncation", [Truncation(0), Truncation(0.01, 0.3)])
def test_the_kernel_agrees_with_a_plain_loop_and_cuts_orders_at_the_same_place(truncation):
    game, orders = drawn(40, 0), np.argsort(np.random.default_rng(1).random((9, 40)))
    plain = Game.marginals(game, orders, truncation)
    assert_allclose(game.marginals(orders, truncation), plain, atol=1e-3)
    assert (plain == 0).any() == bool(truncation.tolerance)


def test_efficiency_symmetry_and_the_null_player():
    kinship = np.array([[1, 2, 0], [3, 0, 1], [1, 2, 0], [0, 0, 0], [1, 1, 1]])
    game = game_of([2, 5, 2, 7, 4], [2, 3, 6], kinship, (3, 1), 0.2)
    values = exact(game)
    assert values.sum() == pytest.approx(game.whole - game.empty, abs=1e-4)
    assert values[0] == pytest.approx(values[2], abs=1e-4)
    assert values[3] == 0 < abs(np.delete(values, 3)).min()


def test_values_add_up_over_games_though_each_takes_its_own_orders():
    parts = [drawn(5, 1), drawn(5, 2), replace(drawn(5, 3), tariff=Tariff(1, 2))]
    found = shapley(SumOfGames(parts), UNCUT, 0)
    assert (abs(found.values - sum(map(exact, parts))) < 4 * found.errors).all()
    assert found.errors.max() < 0.1 * found.values.std()


def test_a_day_is_never_scored_on_itself_or_its_neighbours():
    day = np.arange(40).repeat(4)
    y = np.random.default_rng(0).normal(size=len(day))
    study = study_of(y[:, None], y, day, Tariff(1, 1), screened=False)

    def values(days_to_a_leaf):
        leaves = Leaves(day[:, None] // days_to_a_leaf, y, np.ones(len(y)))
        return shapley(forest_game(study, leaves), Budget(16), 0).values

    assert not values(2).any()
    assert values(10).all()
