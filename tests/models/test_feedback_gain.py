"""How much of an error is carried into the next forecast."""

import numpy as np
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.ar_model import AutoReg

from winnow.trading.feedback import correction


def residuals(lasting, rounds=400):
    return lfilter([1], [1, -lasting], np.random.default_rng(0).normal(size=rounds))


@pytest.mark.parametrize("lasting", [-0.4, 0, 0.4, 0.8])
def test_the_gain_is_the_autoregression_that_statsmodels_finds(lasting):
    past = residuals(lasting)
    (theirs,) = AutoReg(past, lags=1, trend="n").fit().params
    assert correction(1.0, past) == pytest.approx(theirs, abs=0.12)
    assert correction(-0.5, past) == pytest.approx(-0.5 * theirs, abs=0.06)


@pytest.mark.parametrize("past", [[], [4.0], [4.0, -4.0]])
def test_a_fifth_of_an_error_is_carried_until_there_is_a_record(past):
    assert correction(10.0, np.array(past)) == pytest.approx(2)


def test_a_short_record_moves_the_gain_only_part_of_the_way():
    # Errors that never change would have a gain of 1.
    few, more = (correction(1.0, np.ones(rounds)) for rounds in (3, 30))
    assert 0.2 < few < more < 1


@pytest.mark.parametrize("unit", [0.01, 1000])
def test_a_correction_is_in_the_unit_of_the_errors(unit):
    past = residuals(0.6, rounds=30)
    assert correction(unit, unit * past) == pytest.approx(unit * correction(1.0, past))


def test_recent_rounds_count_for_more():
    lasting, reversing = np.ones(150), np.resize([1.0, -1.0], 150)
    assert correction(1.0, np.r_[reversing, lasting]) > 0.25
    assert correction(1.0, np.r_[lasting, reversing]) < -0.25


def test_where_forecasts_are_usually_exact_an_error_is_a_shock_and_is_not_carried():
    assert correction(50.0, np.array([0, 0, 0, 0, 50.0])) == 0
