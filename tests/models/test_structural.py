"""The structural model of monthly figures, against scipy and series whose future is known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from winnow.kinds.consumption.structural import (
    Speeds,
    conditioned,
    covariance,
    structural_forecast,
)

MONTH = np.arange(84)
SEASON = 0.2 * np.sin(MONTH * np.pi / 6)
NOISE = np.random.default_rng(0).normal(0, 0.02, (100, 84))


def miss(logs, known=True, truth=None):
    """The mean error in the seventh year of `logs` (series, 84), from the first six."""
    past = logs[:, 71::-1]
    forecast = structural_forecast(past, np.broadcast_to(known, logs.shape)[:, 71::-1], growth=0)
    return abs(forecast - (logs if truth is None else truth)[..., 72:]).mean()


@pytest.mark.parametrize("months", [30, 72])
def test_a_past_of_any_length_gives_the_conditional_mean_of_a_normal(months):
    speeds, past = Speeds(0.1, 0.01, 0.2, 0.5), NOISE[:1, :72]
    whole = covariance(speeds)
    expected = past[:, :months] @ np.linalg.solve(whole[:months, :months], whole[:months, 72:])
    assert_allclose(conditioned(past, MONTH[None, :72] < months, speeds)[0], expected, atol=1e-8)


def test_two_speeds_differ_in_likelihood_as_scipy_says_with_the_noises_size_integrated_out():
    past, sizes = NOISE[:1, :72], np.geomspace(0.005, 0.08, 300)
    both = Speeds(0.01, 1e-4, 0.03, 0.3), Speeds(0.5, 0.02, 0.3, 0.6)

    def by_scipy(speeds):
        # Changes from year to year are free of the unknown level and season.
        yearly = np.eye(60, 72) - np.eye(60, 72, 12)
        normal = multivariate_normal(cov=yearly @ covariance(speeds)[:72, :72] @ yearly.T)
        densities = normal.logpdf(past @ yearly.T / sizes[:, None]) - 60 * np.log(sizes)
        return np.logaddexp.reduce(densities)

    slow, fast = (conditioned(past, np.ones((1, 72), bool), speeds)[1][0] for speeds in both)
    assert slow - fast == pytest.approx(by_scipy(both[0]) - by_scipy(both[1]), abs=0.3)


def test_it_averages_noise_away_and_yet_follows_a_random_walk_and_a_trend():
    # With the truth known, noise misses by 0.016, and a walk by 0.016 √months, or 0.039 on average.
    assert miss(SEASON + NOISE) < 1.25 * 0.016
    assert miss(SEASON + NOISE.cumsum(axis=1)) < 1.25 * 0.039
    assert miss(SEASON + NOISE + 0.01 * MONTH) < 1.4 * 0.016


def test_one_wild_month_does_not_come_back_a_year_later():
    assert miss(SEASON + NOISE - 0.7 * (MONTH == 68)) < 1.1 * miss(SEASON + NOISE)


def test_what_stands_before_a_series_first_figure_is_ignored():
    known = MONTH >= 50
    assert miss(SEASON + NOISE + 5 * ~known, known) == pytest.approx(miss(SEASON + NOISE, known))


def test_a_guess_in_a_gap_counts_for_less_than_a_figure():
    gap, logs = MONTH == 71, SEASON + NOISE
    guessed = logs + 0.04 * gap
    assert miss(guessed, ~gap, SEASON) < 0.9 * miss(guessed, True, SEASON)
