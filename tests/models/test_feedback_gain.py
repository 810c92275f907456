"""How much of an error is carried into the next forecast."""

import numpy as np
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.ar_model import AutoReg

from winnow.models.feedback import correction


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
