import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal
from scipy.stats import norm
from sklearn.ensemble import ExtraTreesRegressor

from tests import sites
from tests.models.rows import samples_of
from winnow.models.forest import QuantileForest
from winnow.models.model import LEVELS


def noisy_steps(folder, rows):
    random = np.random.default_rng(0)
    side, other = random.integers(2, size=rows), random.random(rows)
    target = 10 * side + random.normal(size=rows)
    features = {"side": side, "other": other}
    return samples_of(folder, sites.FARM, features, target, np.arange(rows) // 96)


def test_on_few_rows_its_leaves_are_scikit_learns(tmp_path):
    samples = noisy_steps(tmp_path, 500)
    arrays, x = QuantileForest.fit(samples, seed=3), np.c_[samples.x, samples.member]
    theirs = ExtraTreesRegressor(60, min_samples_leaf=5, max_features=0.33, random_state=3)
    leaves = theirs.fit(x, samples.target).apply(x) + arrays["roots"]
    sizes = np.bincount(leaves.ravel(), minlength=len(arrays["feature"]))
    assert_equal(np.diff(arrays["first"]), sizes)


def test_on_many_rows_every_leaf_is_filled_and_the_quantiles_are_the_noises(tmp_path):
    samples = noisy_steps(tmp_path, 20_000)
    arrays = QuantileForest.fit(samples, seed=3)
    assert np.diff(arrays["first"])[arrays["feature"] < 0].min() >= 3
    made = QuantileForest(arrays).predict(samples.take(samples["side"] == 1))
    assert_allclose(np.median(made, axis=0)[4:-4], norm.ppf(LEVELS[4:-4], 10), atol=0.1)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_it_refuses_a_target_that_is_not_finite(tmp_path, bad):
    samples = noisy_steps(tmp_path, 200)
    samples.target[7] = bad
    with pytest.raises(ValueError, match="not finite"):
        QuantileForest.fit(samples, seed=0)
