"""The lasso's solver, held against scikit-learn's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso

from winnow.models.lasso import solve_lasso

PENALTIES = np.array([0.005, 0.01, 0.02])


def hourly_lags(days):
    """Four earlier days' 24 prices, as alike as a market's, and three hours of the day itself."""
    random = np.random.default_rng(0)
    level = np.convolve(random.normal(size=days + 13), np.full(10, 0.3), "valid")
    prices = level[:, None] + 0.1 * random.normal(size=(days + 4, 24)).cumsum(axis=1)
    x, y = np.hstack([prices[lag : lag + days] for lag in range(4)]), prices[4:, [3, 12, 18]]
    return (x - x.mean(axis=0)) / x.std(axis=0), y - y.mean(axis=0)


def solved(x, y, penalties=PENALTIES, **options):
    return solve_lasso(x.T @ x / len(x), x.T @ y / len(x), penalties, **options)


def by_scikit_learn(x, y):
    models = [Lasso(alpha, fit_intercept=False, tol=1e-9, max_iter=10**6) for alpha in PENALTIES]
    return np.array([model.fit(x, one).coef_ for model, one in zip(models, y.T, strict=True)]).T


@pytest.mark.parametrize("days", [30, 400], ids=["fewer days than columns", "more"])
def test_its_fit_is_within_two_per_cent_of_scikit_learns(days, caplog):
    x, y = hourly_lags(days)
    gap = x @ (solved(x, y) - by_scikit_learn(x, y))
    assert (gap.std(axis=0) < 0.02 * y.std(axis=0)).all()
    assert not caplog.records


@pytest.mark.parametrize("days", [30, 400])
def test_no_column_is_left_covarying_with_the_errors_by_much_more_than_the_penalty(days):
    x, y = hourly_lags(days)
    covariance = x.T @ (y - x @ solved(x, y)) / days
    assert_allclose(abs(covariance).max(axis=0), PENALTIES, rtol=0.101)


def test_a_tight_tolerance_gives_scikit_learns_very_slopes():
    x, y = hourly_lags(400)
    ours, theirs = solved(x, y, tolerance=0, most_steps=20_000), by_scikit_learn(x, y)
    assert_allclose(ours, theirs, atol=2e-3)
    assert ((ours == 0) == (theirs == 0)).all()


def test_a_price_that_never_moves_has_no_slopes(caplog):
    x, y = hourly_lags(30)
    assert not solved(x, 0 * y, 0 * PENALTIES).any()
    assert not caplog.records


def test_running_out_of_steps_is_logged(caplog):
    assert np.isfinite(solved(*hourly_lags(30), most_steps=10)).all()
    assert "had not converged after 10 steps" in caplog.text
