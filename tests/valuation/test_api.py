import doctest

import numpy as np
import pytest
from scipy.stats import multivariate_normal, spearmanr
from sklearn.tree import DecisionTreeRegressor

from winnow.valuation import Budget, ValueModel, api, entropy, value_days, value_features

QUICK = Budget(128)


def site(seed, days=120, size=1.0):
    """Output follows column 0, and a little column 1. Every seventh day is curtailed."""
    random, day = np.random.default_rng(seed), np.arange(days).repeat(24)
    x = random.uniform(size=(len(day), 3))
    y = (x[:, 0] + 0.2 * x[:, 1] + random.normal(0, 0.05, len(day))) * np.where(day % 7, 1, 0.4)
    return x, size * y, day


def test_the_documented_example_runs():
    assert doctest.testmod(api) == (0, 4)


def test_any_model_can_be_retrained_and_finds_the_same_bad_days():
    tree = DecisionTreeRegressor(max_depth=2, random_state=0)
    values = value_days(*site(0, days=30), model=tree, budget=Budget(16)).values
    assert set(values.argsort()[:5]) == {0, 7, 14, 21, 28}


def test_values_are_in_money():
    cheap, dear = (value_days(*site(0), over=c, under=c, budget=QUICK).values for c in (1, 300))
    assert dear == pytest.approx(300 * cheap, rel=1e-3, abs=1)


def test_features_and_groups_are_ranked_by_what_they_tell():
    strong, weak, noise = value_features(*site(0), budget=QUICK).values
    assert strong > weak > 10 * abs(noise)
    together, _ = value_features(*site(0), groups=[[0, 1], [2]], budget=QUICK).values
    assert together == pytest.approx(strong + weak, rel=0.02)


def test_the_learned_model_scores_one_new_day_and_carries_to_a_larger_site():
    model = ValueModel.fit(*site(0), value_days(*site(0), budget=QUICK).values)
    x, y, day = site(1)
    curtailed, sound = (model.predict(x[day == d], y[day == d], day[day == d])[0] for d in (7, 8))
    assert curtailed < -1 < 0 < sound
    away = site(2, size=50)
    predicted = model.carried_to(*away).predict(*away)
    assert spearmanr(predicted, value_days(*away, budget=QUICK).values).statistic > 0.6


@pytest.mark.parametrize("dimensions", [1, 3])
def test_the_entropy_of_a_gaussian_is_the_textbook_one(dimensions):
    normal = multivariate_normal(cov=4 * np.eye(dimensions), seed=0)
    assert entropy(normal.rvs(4000)) == pytest.approx(normal.entropy(), abs=0.06)


def test_arrays_that_cannot_be_valued_say_why():
    x, y, day = site(0)
    for arrays, message in (
        ((x, y[1:], day), r"should be \(n, features\)"),
        ((x, np.where(day == 3, np.nan, y), day), "no missing values"),
        ((x, y, day % 5), "at least 30 days"),
    ):
        with pytest.raises(ValueError, match=message):
            value_days(*arrays)
