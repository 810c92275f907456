"""AdaBoost.R2, against Drucker's rule, numpy's weighted median and scikit-learn's bagging."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from sklearn.ensemble import BaggingRegressor
from sklearn.svm import SVR

from tests.models.rows import median_forecast, samples_of
from tests.sites import CITY
from winnow.kinds.investment.adaboost import AdaBoostSvr, AdaBoostTrees, weighted_median
from winnow.kinds.investment.trees import tree_values


def cities(folder, last, log_amount):
    """One year, in which a city's last amount is all that is known of it."""
    return samples_of(folder, CITY, {"last": last}, np.exp(log_amount), np.zeros(len(last), int))


def numpys_median(votes, weights):
    return np.quantile(votes, 0.5, axis=0, weights=weights, method="inverted_cdf")


@pytest.fixture(scope="module")
def boosted(tmp_path_factory):
    """The samples, the arrays that were learnt from them, and each tree's votes."""
    random = np.random.default_rng(0)
    last = random.uniform(0.5, 3, 80)
    samples = cities(
        tmp_path_factory.mktemp("c"), last, np.sin(2 * last) + random.normal(0, 0.1, 80)
    )
    arrays = AdaBoostTrees.fit(samples, seed=0)
    trees = [arrays[f"learner{n}"] for n in range(len(arrays["says"]))]
    assert len(trees) > 5
    return samples, arrays, np.array([tree_values(tree, samples.x) for tree in trees])


def test_the_weighted_median_is_numpys():
    random = np.random.default_rng(0)
    votes = random.normal(size=(6, 200))
    for weights in (random.uniform(size=6), np.ones(6)):
        assert_equal(weighted_median(votes, weights), numpys_median(votes, weights))


def test_the_forecast_is_the_median_of_the_trees_weighted_by_their_say(boosted):
    samples, arrays, votes = boosted
    forecast = median_forecast(AdaBoostTrees, arrays, samples)
    assert_allclose(np.log(forecast), numpys_median(votes, arrays["says"]))


def test_each_trees_say_comes_from_its_loss_on_the_rows_that_earlier_trees_missed(boosted):
    samples, arrays, votes = boosted
    weights = np.ones(len(samples))
    for misses, say in zip(abs(votes - np.log(samples.target)), arrays["says"], strict=True):
        loss = np.average(misses / misses.max(), weights=weights)
        assert say == pytest.approx(np.log((1 - loss) / loss))
        weights *= (loss / (1 - loss)) ** (1 - misses / misses.max())


def test_boosting_fits_the_rare_cities_that_bagging_passes_over(tmp_path):
    # A smooth learner misses a narrow bump, until its rows are drawn more often.
    last = np.linspace(0.5, 3, 100)
    bump = abs(last - 1.75) < 0.1
    samples, x = cities(tmp_path, last, 1.0 * bump), last[:, None] / last.std()
    weak = SVR(gamma=0.1, C=10 * bump.std(), epsilon=0.01 * bump.std())
    bagged = BaggingRegressor(weak, random_state=0).fit(x, 1.0 * bump).predict(x)
    boosted = np.log(median_forecast(AdaBoostSvr, AdaBoostSvr.fit(samples, seed=0), samples))
    assert bagged[bump].mean() < 0.05 < 0.3 < boosted[bump].mean()
