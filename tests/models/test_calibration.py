"""Bands, against the distributions that the outcomes were drawn from."""

import numpy as np
from numpy.testing import assert_allclose
from scipy.stats import norm

from winnow.models.ensemble import Ensemble
from winnow.models.model import NORMAL_SCORES
from winnow.models.record import Record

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
