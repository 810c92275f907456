"""A 15-minute farm's money, worked out by hand from its forecasts and its readings."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import mean_pinball_loss

from tests.sites import FARM, replayed, values, wind_farm

TIMES = pd.date_range("2021-01-01", periods=96 * 8, freq="15min", tz="UTC")
FEEDS = wind_farm(TIMES)
READINGS = pd.Series([reading["power_mw"] for reading in FEEDS["generation"]], TIMES)
MONEY = {"currency": "EUR", "revenue": 50, "over": 30, "under": 10}
LEVELS = [0.1, 0.25, 0.5, 0.75, 0.9]


def scored(folder, end="2021-01-08", **settings):
    """Each score, with its forecast and the readings that came, in MW."""
    farm = FARM | {"resolution": "15min", "models": ["naive"], "quantiles": LEVELS} | settings
    topics = replayed(folder, {"farm": farm}, FEEDS, "2021-01-03", end)
    forecasts = {forecast["id"]: forecast for forecast in topics["forecasts"]}
    pairs = [(score, forecasts[score["forecast_id"]]) for score in topics["scores"]]
    assert pairs
    return [(s, f, READINGS[[p["start"] for p in f["points"]]].to_numpy()) for s, f in pairs]


def quantile(forecast, level):
    return np.array([point["quantiles"][str(level)] for point in forecast["points"]])


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    return scored(tmp_path_factory.mktemp("farm"), money=MONEY)


@pytest.mark.parametrize(("over", "under", "level"), [(30, 10, 0.25), (10, 30, 0.75)])
def test_the_value_is_the_newsvendors_quantile(tmp_path, over, under, level):
    money = MONEY | {"over": over, "under": under}
    for _, forecast, _ in scored(tmp_path, "2021-01-06", money=money):
        assert_allclose(values(forecast), quantile(forecast, level), atol=0.1)
        assert abs(values(forecast) - quantile(forecast, 0.5)).min() > 5


def test_a_quarter_of_an_hour_at_one_mw_is_paid_as_a_quarter_of_a_mwh(days):
    for score, forecast, actual in days:
        error_mwh = (values(forecast) - actual) / 4
        cost = 30 * error_mwh[error_mwh > 0].sum() - 10 * error_mwh[error_mwh < 0].sum()
        assert (score["points"], score["cost_unit"]) == (96, "EUR")
        assert (score["cost"], score["naive_cost"]) == pytest.approx((cost, cost))
        assert score["revenue"] == pytest.approx(50 * actual.sum() / 4 - cost)


def test_without_money_the_cost_is_the_mwh_missed(tmp_path):
    for score, forecast, actual in scored(tmp_path, "2021-01-06"):
        assert score["cost"] == pytest.approx(abs(values(forecast) - actual).sum() / 4)
        assert (score["cost_unit"], score["revenue"]) == ("MWh", None)


def test_coverage_is_the_share_of_readings_between_the_outermost_quantiles(days):
    for score, forecast, actual in days:
        outside = (actual < quantile(forecast, 0.1)) | (actual > quantile(forecast, 0.9))
        assert score["coverage"] == pytest.approx(1 - outside.sum() / 96)


def test_pinball_is_scikit_learns(days):
    for score, forecast, actual in days:
        theirs = [mean_pinball_loss(actual, quantile(forecast, q), alpha=q) for q in LEVELS]
        assert score["pinball"] == pytest.approx(np.mean(theirs))
