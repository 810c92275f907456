import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import lognorm, norm

from winnow.forecaster.calibration import calibrated
from winnow.forecaster.distribution import Ensemble
from winnow.forecaster.record import Record
from winnow.models.losses import EVEN_LEVELS, Tariff, cheapest_point, pinball
from winnow.models.model import NORMAL_SCORES
from winnow.schemas.series import Money
from winnow.trading import feedback

DAY = np.arange(200).repeat(24)
LEAD = np.zeros_like(DAY)
ANYTHING = (-np.inf, np.inf)


def bands(centre, spread):
    return np.zeros(len(DAY))[:, None] + np.reshape(centre, (-1, 1)) + spread * NORMAL_SCORES


def test_pinball_by_hand():
    assert pinball(np.array([10.0]), np.array([[6.0, 13.0]]), [0.1, 0.9]) == pytest.approx(0.35)


def test_money_by_hand():
    tariff = Tariff.of(Money(currency="CNY", over=316.03, under=287.30), units=0.25)
    assert_allclose(tariff.cost(np.array([14.0, 6.0]), np.array([10.0, 10.0])), [316.03, 287.30])


@pytest.mark.parametrize(
    ("objective", "expected"),
    [
        ("mae", 1),
        ("rmse", np.exp(0.125)),
        ("mape", np.exp(-0.25)),
        ("money", lognorm(0.5).ppf(0.25)),
    ],
)
def test_the_cheapest_point_of_a_lognormal_is_the_textbook_one(objective, expected):
    outcomes = lognorm(0.5).ppf(EVEN_LEVELS)[None]
    assert cheapest_point(outcomes, objective, Tariff(3, 1)) == pytest.approx(expected, rel=0.015)


def test_bands_half_as_wide_as_they_should_be_are_widened():
    actual, narrow = np.random.default_rng(0).normal(size=len(DAY)), bands(0, 0.5)
    record = Record.observed(DAY, LEAD, narrow[None], narrow, actual, ANYTHING)
    assert_allclose(
        calibrated(narrow[:1], [0.1, 0.9], record.true_scores())[0], norm.ppf([0.1, 0.9]), atol=0.1
    )


def test_outcomes_tied_at_zero_leave_right_bands_alone():
    actual, right = np.random.default_rng(0).normal(size=len(DAY)).clip(0), bands(0, 1).clip(0)
    record = Record.observed(DAY, LEAD, right[None], right, actual, (0, np.inf))
    assert_allclose(
        calibrated(right[:1], [0.3, 0.9], record.true_scores())[0], [0, norm.ppf(0.9)], atol=0.06
    )


def test_two_equal_models_share_the_weight_and_a_useless_one_gets_none():
    random = np.random.default_rng(0)
    actual, *errors = random.normal(size=(3, len(DAY))) * [[5], [1], [1]]
    quantiles = np.array([bands(0, 5), *(bands(actual + error, 0.7) for error in errors)])
    record = Record.observed(DAY, LEAD, quantiles, quantiles[0], actual, ANYTHING)
    assert_allclose(Ensemble.of(quantiles, LEAD, record).weights[0], [0, 0.5, 0.5], atol=0.05)


def test_feedback_learns_how_much_of_an_error_lasts_and_ignores_the_size_of_a_shock():
    residuals = [0.0]
    for noise in np.random.default_rng(0).normal(size=500):
        residuals.append(0.7 * residuals[-1] + noise)
    past = np.array(residuals)
    assert feedback.correction(1.0, past) == pytest.approx(0.7, abs=0.12)
    assert feedback.correction(1000.0, past) == feedback.correction(10.0, past)
