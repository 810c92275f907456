"""Games whose Shapley values are in the textbooks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from winnow.valuation.game import Game
from winnow.valuation.shapley import Budget, shapley


class Airport(Game):
    """A coalition needs the longest runway that any of its aircraft does."""

    def __init__(self, runways):
        self.runways = np.array(runways, float)

    @property
    def players(self):
        return len(self.runways)

    def utility(self, coalition):
        return self.runways[coalition].max(initial=0)


def test_by_default_each_stretch_of_runway_is_shared_by_those_who_need_it():
    found = shapley(Airport([12, 12, 18, 30]), Budget(), seed=0)
    assert_allclose(found.values, [3, 3, 3 + 3, 3 + 3 + 12], atol=0.3)


@pytest.mark.parametrize(("asked", "drawn"), [(1, 16), (17, 24), (300, 304)])
def test_eight_equal_players_get_exact_shares_from_any_budget(asked, drawn):
    # Only the first to come adds anything, and in a group of eight orders each is first once.
    found = shapley(Airport([8] * 8), Budget(asked), seed=0)
    assert (found.values.tolist(), found.errors.max()) == ([1] * 8, 0)
    assert found.permutations == drawn
