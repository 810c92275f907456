"""Each kind of fault is found and named, on a simulated site where it goes on to the last day."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from sklearn.metrics import roc_auc_score

from winnow.models.losses import Tariff
from winnow.valuation import Budget, value_days
from winnow.valuation.api import study_of

DAY = np.arange(200).repeat(24)
RANDOM = np.random.default_rng(0)
WIND, MISS = (gaussian_filter1d(RANDOM.normal(size=len(DAY)), hours) for hours in (4, 2))
X = np.c_[1 / (1 + np.exp(-4 * WIND)), RANDOM.random(len(DAY))]
Y = 1 / (1 + np.exp(-4 * WIND - 0.6 * MISS))
SPOILED = np.arange(200) % 5 == 4
FAULTS = {
    "output_cut": 0.4 * Y,
    "noisy": Y + RANDOM.normal(0, Y.std(), len(Y)),
    "clock_shifted": np.roll(Y, 8),
    "in_kilowatts": 1000 * Y,
}


def screen_of(y):
    return study_of(X, y, DAY, Tariff(1, 1), screened=True).screen


@pytest.mark.parametrize("fault", FAULTS)
def test_spoiled_days_get_the_lowest_values(fault):
    values = value_days(X, np.where(SPOILED[DAY], FAULTS[fault], Y), DAY, budget=Budget(32)).values
    assert roc_auc_score(SPOILED, -values) > 0.95


@pytest.mark.parametrize("fault", ["output_cut", "noisy", "clock_shifted"])
def test_they_are_barred_from_validation_and_their_cause_is_named(fault):
    screen = screen_of(np.where(SPOILED[DAY], FAULTS[fault], Y))
    assert screen.trusted[SPOILED].mean() < 0.1
    assert screen.trusted[~SPOILED].mean() > 0.7
    assert (np.array(screen.causes())[SPOILED] == fault).mean() > 0.8


def test_a_sound_site_is_validated_on_its_hard_days_too():
    screen = screen_of(Y)
    assert screen.trusted.mean() > 0.97 > screen.unsuspected.mean()
