"""Scores of points, against scikit-learn's and the grid's rules by hand."""

import numpy as np
import pytest
from scipy.stats import pearsonr
from sklearn.metrics import mean_absolute_error, mean_squared_error, r2_score

from winnow.forecaster.errors import grid_scores, point_scores
from winnow.models.losses import Tariff
from winnow.schemas.series import GridRules

VALUE, ACTUAL = np.array([[0.5, 0.2, 0.9, 0.4], [0.3, 0.3, 0.6, 0.4]])


def test_the_usual_errors_are_scikit_learns():
    assert point_scores(VALUE, ACTUAL, Tariff(over=30, under=10)) == pytest.approx(
        {
            "mae": mean_absolute_error(ACTUAL, VALUE),
            "mse": mean_squared_error(ACTUAL, VALUE),
            "rmse": np.sqrt(mean_squared_error(ACTUAL, VALUE)),
            "bias": 0.1,
            "correlation": pearsonr(VALUE, ACTUAL).statistic,
            "r2": r2_score(ACTUAL, VALUE),
            "cost": 30 * 0.5 + 10 * 0.1,
        }
    )


def test_a_side_that_does_not_vary_has_no_correlation():
    flat = np.full(4, 0.4)
    against_flat, of_flat = (
        point_scores(value, actual, Tariff()) for value, actual in ((VALUE, flat), (flat, ACTUAL))
    )
    assert against_flat["correlation"] is against_flat["r2"] is of_flat["correlation"] is None
    assert of_flat["r2"] == pytest.approx(0), "0.4 is the readings' mean"
    assert of_flat["cost"] == pytest.approx(0.4), "by default, the size of the errors"


def test_a_day_below_the_required_accuracy_is_charged_and_a_good_day_earns_nothing_back():
    # Errors of 35% and 5% have an RMS of 25%, so the first day is 0.1 short, on 200 MW for 3 hours.
    error, capacity = np.array([[70.0, -10, 5, -5, 5], [200, 200, 100, 100, 100]])
    rules, day = GridRules(tolerance=0.05, hours=3), np.array([7, 7, 9, 9, 9])
    assert grid_scores(rules, 0.85, error, capacity, day) == pytest.approx((0.85, 0.8, 60))
