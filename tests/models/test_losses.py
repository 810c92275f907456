"""Losses of stacked forecasts, and the cheapest point in any unit."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import lognorm

from winnow.models.losses import EVEN_LEVELS, Tariff, cheapest_point, pinball


def test_a_stack_of_models_has_a_pinball_loss_for_each_model_and_row():
    quantiles = np.array([[[6.0, 13], [0, 0]], [[10, 10], [2, 4]]])
    assert_allclose(pinball(np.array([10.0, 0]), quantiles, [0.1, 0.9]), [[0.35, 0], [0, 1.1]])


@pytest.mark.parametrize("unit", [0.001, 1000])
def test_the_least_percentage_error_of_a_lognormal_is_at_its_mode_in_any_unit(unit):
    outcomes = unit * lognorm(0.5).ppf(EVEN_LEVELS)[None]
    found = cheapest_point(outcomes, "mape", Tariff())
    assert found == pytest.approx(unit * np.exp(-0.25), rel=0.015)
