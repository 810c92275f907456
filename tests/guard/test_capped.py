from itertools import pairwise

import numpy as np
import pytest

from winnow.forecaster.guard.capped import _COSTS, _likeliest_path


@pytest.mark.parametrize("seed", range(5))
def test_the_path_of_levels_scores_as_well_as_the_textbook_recursion_says_one_can(seed):
    random = np.random.default_rng(seed)
    truth = random.integers(len(_COSTS), size=6).repeat(random.integers(5, 200, size=6))
    fits = random.normal(size=(len(truth), len(_COSTS))) + (truth[:, None] == range(len(_COSTS)))
    change = np.where(np.eye(len(_COSTS)), 0, _COSTS)
    best = np.where(np.arange(len(_COSTS)) == 3, 0, -np.inf)
    for fit in fits:
        best = (best[:, None] - change).max(axis=0) + fit

    path, scores = _likeliest_path(fits, 3)
    paid = sum(change[before, after] for before, after in pairwise([3, *path]))
    np.testing.assert_allclose(scores, best)
    assert fits[range(len(fits)), path].sum() - paid == pytest.approx(best.max())
