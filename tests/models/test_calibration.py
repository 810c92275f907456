"""Bands, against the distributions that the outcomes were drawn from."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import make_interp_spline
from scipy.stats import norm, truncnorm

from winnow.forecaster.calibration import MARKS, at_scores, calibrated, shares_below
from winnow.forecaster.distribution import Ensemble
from winnow.forecaster.record import Record
from winnow.models.model import NORMAL_SCORES

ANYTHING = (-np.inf, np.inf)
ASKED = [0.1, 0.5, 0.9]


def record_of(days, lead=0):
    """Of a model that always said N(0, 1). `days` holds each day's outcomes, (days, n)."""
    day, said = np.arange(len(days)).repeat(days.shape[1]), np.tile(NORMAL_SCORES, (days.size, 1))
    return Record.observed(day, 0 * day + lead, said[None], said, days.ravel(), ANYTHING)


def days_of(truth, days):
    return np.tile(truth.ppf((np.arange(100) + 0.5) / 100), (days, 1))


def test_each_lead_of_an_ensemble_is_moved_to_where_its_own_outcomes_fell():
    truths = norm(0.5, 0.7), norm(-0.5, 1.5)
    record = Record.joined([record_of(days_of(t, 200), lead) for lead, t in enumerate(truths)])
    ensemble = Ensemble.of(np.tile(NORMAL_SCORES, (1, 2, 1)), np.arange(2), record)
    assert_allclose(ensemble.at(ASKED), [truth.ppf(ASKED) for truth in truths], atol=0.16)


def test_without_a_record_the_bands_are_as_many_times_wider_as_asked():
    found = calibrated(3 + NORMAL_SCORES[None], ASKED, Record.empty(1).true_scores(width=1.5))
    assert_allclose(found[0], norm(3, 1.5).ppf(ASKED))


def test_skewed_quantiles_are_joined_and_extended_by_straight_lines():
    skewed, scores = np.exp(NORMAL_SCORES), np.linspace(-4, 4, 81)
    theirs = make_interp_spline(NORMAL_SCORES, skewed, k=1)(scores)
    assert_allclose(at_scores(skewed[None], scores)[0], theirs)


@pytest.mark.parametrize(
    ("bounds", "outcome", "tied"),
    [((0, np.inf), 0, (-np.inf, 0)), ((-np.inf, 1.1), 1.1, (1, np.inf))],
    ids=["no_output", "full_output"],
)
def test_an_outcome_at_a_bound_is_spread_over_the_quantiles_that_sit_there(bounds, outcome, tied):
    found = shares_below(NORMAL_SCORES[None], np.array([outcome], float), bounds)[0]
    assert_allclose(found, truncnorm(*tied).cdf(MARKS), atol=1e-5)
