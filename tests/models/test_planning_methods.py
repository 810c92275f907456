"""Against calculations by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from winnow.kinds.consumption import classical
from winnow.kinds.investment import books
from winnow.kinds.investment.adaboost import reweighted, weighted_median
from winnow.kinds.investment.trees import drawing, post_pruned_tree, tree_values


def test_the_grey_model():
    # Totals 1, 3, 7, 15 give z = 2, 5, 11, and x = 2, 4, 8 lies on x = (2/3)z + 2/3. So a = -2/3,
    # b = 2/3, the totals follow 2·exp(2k/3) − 1, and the next value is their next difference.
    assert classical.grey(np.array([1.0, 2, 4, 8])) == pytest.approx(
        2 * (np.exp(8 / 3) - np.exp(2))
    )
    assert classical.grey(np.full(4, 5.0)) == pytest.approx(5)


def test_linear_smoothing():
    # At α = 0.5: once 10, 11, 13.5; twice 10, 10.5, 12. So a = 15 and b = 1.5.
    assert classical.linear_smoothing(np.array([10.0, 12, 16]), 0.5, ahead=2) == pytest.approx(18)


@pytest.mark.parametrize("unit", [1, 1e6])
def test_the_outlier_rule_and_its_mending_in_any_unit(unit):
    # The usual month is 100, so χ² is 9 for 70, 3.24 for 118, and 0.64 or less for the rest.
    months = np.full((1, 36), 100.0)
    months[0, [13, 20, 1, 12, 14]] = 70, 118, 108, 102, 102
    bad = classical.outlying(unit * months, classical.usual_for_season(unit * months))
    assert np.flatnonzero(bad).tolist() == [13]
    assert classical.mended(unit * months, bad)[0, 13] == pytest.approx(
        unit * (108 + 102 + 102 + 100) / 4
    )


def test_a_years_polynomial_is_numpys():
    year = np.random.default_rng(0).normal(size=12)
    theirs = np.polynomial.Polynomial.fit(range(12), year, 4)(np.arange(12))
    assert_allclose(classical.polynomial_years(year, 4), theirs)


def test_holt_winters_repeats_a_steady_season():
    season = np.sin(np.arange(54) * np.pi / 6)
    assert_allclose(
        classical.holt_winters(5 + season[None, :42], 0.3, 0.1, 0.2)[0], 5 + season[42:]
    )


def test_one_round_of_adaboost():
    # Losses 0, 0, 0, 1 average 1/4, so β = 1/3, and the three rows that fit shrink by that.
    weights, say = reweighted(np.full(4, 0.25), np.array([0, 0, 0, -8.0]))
    assert_allclose([*weights, say], [1 / 6, 1 / 6, 1 / 6, 1 / 2, np.log(3)])
    assert weighted_median(np.array([[9.0], [1], [5]]), np.array([3.0, 1, 1])) == 9


def test_pruning_cuts_the_branches_that_only_fit_noise():
    x = np.arange(40.0)[:, None]
    step = np.where(x[:, 0] < 20, 1.0, 9.0)
    tree = post_pruned_tree(x, step + np.tile([0.3, 0.3, -0.3, -0.3], 10), x, step, seed=0)
    assert_allclose(tree_values(tree, x), step)
    assert list(drawing(tree, ["load"])) == [
        "├─ load ≤ 19.5: amount = 1",
        "└─ load > 19.5: amount = 9",
    ]


def test_both_ways_to_fill_a_gap():
    now, before, after = np.array([[7, np.nan, np.nan], [1, 2, 3], [1, 6, np.nan]])
    assert books.by_neighbouring_years(now, before, after).tolist() == [7, 4, 3]
    centres = np.array([[1.0, 10], [9, 90]])
    assert books.by_clusters(np.array([[8, np.nan]]), centres).tolist() == [[8, 90]]
