import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from tests import sites
from tests.sites import band_width, replayed, values
from winnow.forecaster.errors import grid_scores
from winnow.schemas.series import GridRules

TIMES = sites.hours("2021-01-01", 70)


def actuals(feeds, forecast):
    by_start = {pd.Timestamp(m["start"]): m["power_mw"] for m in feeds["generation"]}
    return np.array([by_start[pd.Timestamp(point["start"])] for point in forecast["points"]])


@pytest.fixture(scope="module")
def intraday(tmp_path_factory):
    """A quarter-hourly farm whose weather misses a drift that its own readings show."""
    times = pd.date_range("2021-01-01", "2021-02-02", freq="15min", tz="UTC")
    feeds, drift = sites.wind_farm(times), sites.wind_farm(times[: len(times) // 4 + 1], seed=1)
    for number, reading in enumerate(feeds["generation"]):
        reading["power_mw"] = (
            0.15 * reading["power_mw"] + 0.85 * drift["generation"][number // 4]["power_mw"]
        )
    feeds["weather"].append(feeds["weather"][-60] | {"issued_at": "2021-02-01T01:07:00Z"})
    series = {"farm": sites.FARM | {"resolution": "15min", "intraday_hours": 4, "grid": {}}}
    folder = tmp_path_factory.mktemp("intraday")
    return replayed(folder, series, feeds, "2021-02-01", "2021-02-01 05:00")


def test_intraday_has_16_points_at_each_boundary_and_on_a_new_weather_run(intraday):
    sent = [(m["issued_at"][11:16], m["points"][0]["start"][11:16]) for m in intraday["forecasts"]]
    assert sent[4:7] == [("01:00", "01:00"), ("01:07", "01:15"), ("01:15", "01:15")]
    assert len(sent) == 21
    assert {(m["product"], len(m["points"])) for m in intraday["forecasts"]} == {("intraday", 16)}


def test_intraday_bands_widen_and_scores_are_by_horizon(intraday):
    first, last = (
        band_width({"points": [m["points"][n] for m in intraday["forecasts"]]}) for n in (0, -1)
    )
    assert last > 1.3 * first
    score = intraday["scores"][0]
    horizons = [(h["from_hours"], h["to_hours"], h["points"]) for h in score["horizons"]]
    assert horizons == [(0, 0.25, 1), (0.25, 1, 3), (1, 2, 4), (2, 4, 8)]
    assert score["grid"]["accuracy"] == pytest.approx(1 - score["rmse"] / 100)


def test_ten_days_ahead_use_the_weather_as_far_as_it_reaches(tmp_path):
    feeds, random = sites.wind_farm(TIMES), np.random.default_rng(0)
    feeds["weather"] += [
        run
        | {
            "issued_at": (pd.Timestamp(run["issued_at"]) - days * sites.DAY).isoformat(),
            "values": {
                "wind_speed_100m": abs(run["values"]["wind_speed_100m"] + random.normal(0, days))
            },
        }
        for run in feeds["weather"]
        for days in range(1, 7)
    ]
    series = {"farm": sites.FARM | {"days_ahead": 10}}
    (forecast,) = replayed(tmp_path, series, feeds, "2021-02-28", "2021-03-01")["forecasts"]
    assert len(forecast["points"]) == 240
    assert forecast["fallback"] == "no weather for 71 of 240 intervals"
    near, far, blind = (
        band_width({"points": forecast["points"][24 * d : 24 * d + 48]}) for d in (0, 5, 8)
    )
    assert near < far < blind


def test_a_farm_with_no_history_follows_its_weather_by_a_generic_curve(tmp_path):
    feeds = sites.wind_farm(TIMES)
    series = {"farm": {name: value for name, value in sites.FARM.items() if name != "models"}}
    new = {"weather": feeds["weather"]}
    (forecast,) = replayed(tmp_path, series, new, "2021-01-10", "2021-01-11")["forecasts"]
    assert (forecast["model"], forecast["fallback"]) == ("power_curve", "no trained model yet")
    assert r2_score(actuals(feeds, forecast), values(forecast)) > 0.6


def test_a_new_farm_in_a_pool_is_forecast_by_what_the_others_taught(tmp_path):
    old, new = sites.wind_farm(TIMES, "old"), sites.wind_farm(TIMES, "new", seed=1)
    feeds = {"generation": old["generation"], "weather": old["weather"] + new["weather"]}
    series = dict.fromkeys(["new", "old"], sites.FARM | {"pool": "north"})
    forecast, _ = replayed(tmp_path, series, feeds, "2021-02-20", "2021-02-21")["forecasts"]
    assert (forecast["series"], forecast["model"], forecast["fallback"]) == ("new", "forest", None)
    assert r2_score(actuals(new, forecast), values(forecast)) > 0.7


def test_a_vendors_forecast_alone_can_drive_a_farm_and_scores_match_scikit_learn(tmp_path):
    feeds = sites.wind_farm(TIMES)
    for run, reading in zip(feeds["weather"], feeds["generation"], strict=True):
        run["values"] = {"vendor_mw": 0.5 * reading["power_mw"] + 10}
    series = {"farm": sites.FARM | {"retention": {}}}
    topics = replayed(tmp_path, series, feeds, "2021-03-05", "2021-03-07 01:00")
    forecast, (score,) = topics["forecasts"][0], topics["scores"]
    assert score["r2"] == pytest.approx(r2_score(actuals(feeds, forecast), values(forecast)))
    assert score["r2"] > 0.95


def test_grid_scores_by_hand():
    # Day 0 is 30% off throughout: accuracy 0.7, so 15% of 200 MW for two hours. Day 1 is exact.
    error, day = np.array([60.0, -60.0, 0.0, 0.0]), np.array([0, 0, 1, 1])
    found = grid_scores(GridRules(hours=2), 0.85, error, np.full(4, 200.0), day)
    assert found == pytest.approx((0.85, 0.5, 60))
