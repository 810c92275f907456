"""Entropies, against the textbook's and calculations by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import norm, zscore

from winnow.models.losses import Tariff
from winnow.valuation.entropy import entropy, z_scores
from winnow.valuation.experiments import day_entropies, input_entropies
from winnow.valuation.screen import slots_of
from winnow.valuation.study import Study


def study_of(x, y, day):
    return Study.of(x, y, day, slots_of(day), np.ones(len(y)), Tariff())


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


def test_two_points_by_hand():
    # ψ(2) − ψ(1) is 1, and each point's ball is twice as long as the 3 between them.
    assert entropy([4, 7]) == pytest.approx(1 + np.log(6))


def test_a_change_of_unit_adds_its_logarithm_even_where_readings_coincide():
    mw = np.random.default_rng(0).normal(0, 30, 50).clip(0)
    assert entropy(1000 * mw) == pytest.approx(entropy(mw) + np.log(1000))


def test_z_scores_are_scipys_and_zero_where_nothing_varies():
    values = [3, 50, np.nan, 10]
    assert_allclose(z_scores(values), zscore(values, nan_policy="omit"))
    assert z_scores([4, 4]).tolist() == [0, 0]
