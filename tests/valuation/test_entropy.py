"""Entropies, against the textbook's and calculations by hand."""

import numpy as np
from numpy.testing import assert_allclose
from scipy.stats import norm

from winnow.models.losses import Tariff
from winnow.valuation.experiments import day_entropies, input_entropies
from winnow.valuation.study import Study


def study_of(x, y, day):
    return Study.of(x, y, day, np.ones(len(y)), Tariff())


def test_a_days_entropy_is_that_of_its_readings_and_a_lone_reading_has_the_lowest():
    spreads, day = np.array([1, 0.05, 20, 1]), np.arange(4).repeat([2000, 2000, 2000, 1])
    y = np.random.default_rng(0).normal(0, spreads[day])
    expected = norm(0, [1, 0.05, 20, 0.05]).entropy()
    assert_allclose(day_entropies(study_of(y[:, None], y, day)), expected, atol=0.08)


def test_an_inputs_entropy_is_the_mean_of_its_standardised_columns():
    random = np.random.default_rng(0)
    x = np.c_[random.normal(0, 9, 1900), random.exponential(5, 1900)]
    found = input_entropies(study_of(x, x[:, 0], np.arange(1900) // 24), [[0], [1], [0, 1]])
    # An exponential distribution whose deviation is 1 has one nat.
    assert_allclose(found, [norm.entropy(), 1, (norm.entropy() + 1) / 2], atol=0.08)
