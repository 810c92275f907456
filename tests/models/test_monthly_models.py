"""What the monthly models forecast, against statsmodels and calculations by hand."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.tsa.exponential_smoothing.ets import ETSModel

from tests.models.rows import median_forecast, samples_of
from tests.sites import REGION
from winnow.kinds.consumption.chain import SmoothingAndForests
from winnow.kinds.consumption.classical import holt_winters
from winnow.kinds.consumption.extrapolation import Grey, HoltWinters
from winnow.kinds.consumption.pooled import PooledRegression

SEASON = 0.2 * np.sin(np.arange(84) * np.pi / 6)


def issues(folder, figures, **features):
    """From (issues, 84) figures: six years that each issue has seen, and the year it forecasts."""
    past = {f"past.{back}": figures[:, 71 - back].repeat(12) for back in range(72)}
    features |= {"ahead": np.tile(np.arange(1, 13), len(figures))}
    day = np.arange(len(figures)).repeat(12)
    return samples_of(folder, REGION, past | features, figures[:, 72:].ravel(), day)


def by_statsmodels(values, level, trend, season):
    """Damped by 0.9, from the first year's mean, no trend, and the first two years' season."""
    years = values[:24].reshape(2, 12)
    model = ETSModel(
        pd.Series(values),
        trend="add",
        damped_trend=True,
        seasonal="add",
        seasonal_periods=12,
        initialization_method="known",
        initial_level=years[0].mean(),
        initial_trend=0,
        initial_seasonal=years.mean(axis=0) - years.mean(),
    )
    return model.smooth([level, trend, season, 0.9]).forecast(12).to_numpy()


@pytest.mark.parametrize("months", [48, 53])
def test_holt_winters_smooths_as_statsmodels_does(months):
    walks = 5 + SEASON[:months] + np.random.default_rng(0).normal(0.02, 0.1, (2, months)).cumsum(1)
    theirs = [by_statsmodels(walk, 0.4, 0.1, 0.25) for walk in walks]
    assert_allclose(holt_winters(walks, 0.4, 0.1, 0.25), theirs)


def test_the_holt_winters_model_is_statsmodels_on_logarithms(tmp_path):
    logs = SEASON + np.random.default_rng(0).normal(0, 0.03, (3, 84)).cumsum(axis=1)
    samples = issues(tmp_path, np.exp(logs))
    arrays = HoltWinters.fit(samples, seed=0)
    theirs = [by_statsmodels(one[:72], *arrays["rates"]) for one in logs]
    assert_allclose(median_forecast(HoltWinters, arrays, samples), np.exp(theirs).ravel())


def test_the_holt_winters_model_follows_a_lasting_rise(tmp_path):
    samples = issues(tmp_path, np.exp(SEASON[None]) * np.where(np.arange(84) < 40, 1, 1.5))
    forecast = median_forecast(HoltWinters, HoltWinters.fit(samples, seed=0), samples)
    assert_allclose(forecast, samples.target, rtol=0.04)


def test_holt_winters_learns_to_follow_a_random_walk_faster_than_noise(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.03, (40, 84))
    steady, wandering = (
        HoltWinters.fit(issues(tmp_path, np.exp(SEASON + moves)), seed=0)["rates"][0]
        for moves in (noise, noise.cumsum(axis=1))
    )
    # The best rates for the level are 0 and 1.
    assert steady < 0.2 < wandering


def test_the_grey_model_extends_each_months_last_five_years(tmp_path):
    # 1, 2, 4, 8, 16 fit a = −2/3 and b = 2/3, so their totals follow 2·exp(2k/3) − 1.
    months = np.linspace(0.5, 1.6, 12)
    samples = issues(tmp_path, np.outer([99, 1, 2, 4, 8, 16, 32], months).reshape(1, 84))
    forecast = median_forecast(Grey, Grey.fit(samples, seed=0), samples)
    assert_allclose(forecast, 2 * (np.exp(10 / 3) - np.exp(8 / 3)) * months)


@pytest.mark.parametrize("outcome", [0.8, 1.25])
def test_the_forests_make_up_what_smoothing_always_misses(tmp_path, outcome):
    # Smoothing carries a flat past forward, so it forecasts 1.
    samples = issues(tmp_path, np.ones((6, 84)))
    samples = replace(samples, target=np.full(len(samples), outcome))
    arrays = SmoothingAndForests.fit(samples, seed=0)
    assert_allclose(median_forecast(SmoothingAndForests, arrays, samples), outcome)


def test_the_forests_correct_by_the_indicator_that_consumption_follows(tmp_path):
    boom = np.tile([0.1, -0.1], 30)
    figures = np.c_[np.ones((60, 72)), np.exp(boom)[:, None] * np.ones(12)]
    output, rain = boom.repeat(12), np.tile([1, 1, -1, -1], 15).repeat(12)
    indicators = {"indicator.output": output, "label.output": output}
    samples = issues(
        tmp_path, figures, **indicators, **{"indicator.rain": rain, "label.rain": rain}
    )
    arrays = SmoothingAndForests.fit(samples, seed=0)
    assert SmoothingAndForests(arrays).screened(samples.names) == ["output"]
    assert_allclose(median_forecast(SmoothingAndForests, arrays, samples), samples.target)


def test_the_chain_finds_no_outlier_in_a_strong_season_without_noise(tmp_path):
    figures = np.tile(1 + 2.5 * SEASON, (2, 1))
    figures[1, 60] *= 0.6
    samples = issues(tmp_path, figures)
    chain = SmoothingAndForests(SmoothingAndForests.fit(samples, seed=0))
    clean, spoilt = (chain.explained(samples.take(samples.day == n)) for n in (0, 1))
    assert (clean["outlier_months"], spoilt["outlier_months"]) == ([], ["1969-01"])
    assert_allclose(clean["before_correction"], figures[0, 72:], atol=0.005)


def test_a_newcomer_is_expected_to_grow_as_its_pool_does(tmp_path):
    def newcomers_mean(growth):
        figures = np.tile(np.exp(SEASON + growth * (np.arange(84) - 66) / 12), (4, 1))
        arrays = PooledRegression.fit(issues(tmp_path, figures), seed=0)
        young = issues(tmp_path, np.where(np.arange(84) < 60, np.nan, np.exp(SEASON))[None])
        return median_forecast(PooledRegression, arrays, young).mean()

    assert 1.05 < newcomers_mean(0.1) / newcomers_mean(0) < 1.11
