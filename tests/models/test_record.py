"""What a record keeps of past forecasts, and which of its days count most."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_equal

from winnow.forecaster.blending import prior_of
from winnow.forecaster.calibration import calibrated
from winnow.forecaster.record import Record
from winnow.models.model import NORMAL_SCORES

ANYTHING = (-np.inf, np.inf)


def observed(day, actual, lead=0, **more):
    """Of one model that always said N(1, 1)."""
    day, said = np.array(day), np.tile(1 + NORMAL_SCORES, (len(day), 1))
    return Record.observed(
        day, 0 * day + lead, said[None], said, np.array(actual), ANYTHING, **more
    )


def contest(winners):
    """Each day's outcome is the median of model 1 or of model 2. The naive one is far off."""
    day = np.arange(len(winners))
    said = np.array([np.tile(mean + 0.01 * NORMAL_SCORES, (len(day), 1)) for mean in (30, 1, 2)])
    return Record.observed(day, 0 * day, said, said[0], np.array(winners, float), ANYTHING)


def test_a_residual_is_in_the_series_unit_and_before_the_correction():
    record = observed([5, 5], [1.1, 1.3], correction=7.0, scale=np.full(2, 200.0))
    assert record.residual == pytest.approx([40])


def test_the_bands_are_judged_as_they_were_sent_with_their_correction():
    corrected = observed([5], [1.6], correction=100.0, scale=np.array([200.0]))
    assert_allclose(corrected.shares, observed([5], [1.1]).shares)


def test_joining_averages_the_rows_of_one_day_and_keeps_every_day():
    record = Record.joined([observed([6], [9.0]), observed([5, 6, 6, 6], [2.0, 5, 5, 5])])
    assert (record.day.tolist(), record.count.tolist()) == ([5, 6], [1, 4])
    assert record.residual == pytest.approx([1, (8 + 3 * 4) / 4])


def test_a_record_with_many_leads_keeps_fewer_days_and_the_newest():
    days = np.arange(300)
    one, four = (
        Record.joined([observed(days, np.ones(300), lead) for lead in range(leads)])
        for leads in (1, 4)
    )
    assert 0 < one.day[0] < four.day[0] < one.day[-1] == four.day[-1] == 299


def test_of_two_models_that_won_as_often_the_recent_winner_weighs_more():
    _, earlier, recent = contest([1] * 100 + [2] * 100).weights(np.ones(3, bool))
    assert recent > earlier + 0.1


def test_days_with_more_evidence_outweigh_the_others():
    record = replace(contest([1, 2] * 20), evidence=np.tile([5.0, 1.0], 20))
    _, well_attested, other = record.weights(np.ones(3, bool))
    assert well_attested > other + 0.1


def test_a_day_counts_as_one_day_however_many_intervals_it_has():
    said, days = 1 + NORMAL_SCORES[None], np.arange(5)
    daily, hourly = (observed(days.repeat(n), np.full(5 * n, 2.1)) for n in (1, 24))
    assert_allclose(*(calibrated(said, [0.1, 0.9], r.true_scores()) for r in (hourly, daily)))


def test_joining_an_empty_record_changes_nothing():
    record = observed([5, 6], [2.0, 0.5])
    assert_equal(vars(Record.joined([Record.empty(1), record])), vars(record))


def test_with_no_record_the_weights_follow_the_odds_of_the_models_that_are_present():
    record = replace(Record.empty(3), prior=prior_of(np.array([1.0, 6, 3])))
    assert_allclose(record.weights(np.ones(3, bool)), [0.1, 0.6, 0.3])
    assert_allclose(record.weights(np.array([True, False, True])), [0.25, 0, 0.75])


def test_a_backtests_prior_and_trust_also_govern_the_days_that_are_joined_to_it():
    days, everyone = contest([2] * 6), np.ones(3, bool)

    def weights(trust):
        first = replace(days, prior=prior_of(np.array([1.0, 6, 3])), trust=np.array([trust]))
        return Record.joined([first.take(slice(1)), days.take(slice(1, None))]).weights(everyone)

    assert_allclose(weights(1e-15), [0.1, 0.6, 0.3])
    assert_allclose(weights(1), [0, 0, 1])
