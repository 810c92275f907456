"""Wind models that learn from a baseline, and forecasts of a calm."""

import numpy as np
import pandas as pd
import pytest

import winnow
from tests import sites
from tests.models.rows import median_forecast, samples_of
from winnow.config import load_settings
from winnow.forecaster.history import read_history
from winnow.kinds.parts.products import Intraday
from winnow.kinds.wind.features import features
from winnow.kinds.wind.learners import Forest, SmoothNetwork
from winnow.kinds.wind.power_curve import generic_output
from winnow.replay import store_of_files
from winnow.schemas.durations import DAY

ROWS = 600


def steady_farm(folder, last):
    """Whatever its forecast wind, it makes what it made a moment ago."""
    speed = np.random.default_rng(1).uniform(3, 13, len(last))
    columns = {"speed": speed, "fresh": 1, "last_output": last - 0.3}
    return samples_of(folder, sites.FARM, columns, last, np.arange(len(last)) // 24)


@pytest.mark.parametrize("model", [Forest, SmoothNetwork])
def test_the_newest_reading_is_followed_beyond_any_that_was_learnt(model, tmp_path):
    past = steady_farm(tmp_path, np.random.default_rng(0).uniform(0.05, 0.6, ROWS))
    made = median_forecast(model, model.fit(past, 0), steady_farm(tmp_path, np.full(5, 0.9)))
    assert made == pytest.approx(0.9, abs=0.06)


def test_the_forest_follows_a_farm_that_has_lately_outdone_its_weather(tmp_path):
    def farm(speed, surplus):
        columns = {"speed": speed, "speed_smooth": speed, "lag.surplus": surplus}
        output = generic_output(speed) * (1 + surplus)
        return samples_of(tmp_path, sites.FARM, columns, output, np.arange(len(speed)) // 24)

    random = np.random.default_rng(0)
    past = farm(random.uniform(4, 10, 4 * ROWS), random.uniform(-0.5, 0.1, 4 * ROWS))
    future = farm(np.array([8.0]), 0.5)
    assert median_forecast(Forest, Forest.fit(past, 0), future) > 1.25 * generic_output(8.0)


def test_the_latest_features_of_a_farm_that_makes_half_of_what_was_promised(tmp_path):
    times, promised = sites.hours("2021-01-01", 16), generic_output(10.0)
    feeds = sites.wind_farm(times)
    for number, (reading, run) in enumerate(zip(*feeds.values(), strict=True)):
        reading["power_mw"] = 50 * promised + 2 * (-1) ** number
        run["values"] = {"wind_speed_100m": 10, "vendor_mw": 70}
    series = {"farm": sites.FARM | {"intraday_hours": 1}}
    settings = load_settings(sites.write_site(tmp_path, series, feeds))
    with store_of_files(settings) as store:
        history = read_history(
            store.facts, settings.series["farm"], sites.at("2021-01-16"), 15 * DAY, DAY
        )
    found = {
        name: row.item() for name, row in features(history, Intraday().targets(history)).items()
    }
    assert found["lag.surplus"] == pytest.approx((32 * promised + 3) / (64 * promised + 3) - 1)
    # The newest reading is an hour old, and the last hour's news fades in three.
    assert found["hour_promised.vendor_mw"] == pytest.approx((0.7 - 0.3) * np.exp(-1 / 3))
    # Ten probes of the last four hours cross four steps of 4 MW.
    assert found["hours_unrest"] == pytest.approx(0.04 * 4 / 9 * np.exp(-1 / 5))


def forecast_in_a_breeze(noise_mw):
    """The quantiles at 2.5 to 4 m/s, for a 100 MW farm whose meter adds up to `noise_mw`."""
    time = pd.date_range("2024-01-01", periods=24 * 24, freq="h", tz="UTC")
    wind = np.r_[6 + 5 * np.sin(np.arange(len(time) - 24) / 9), np.linspace(2.5, 4, 24)]
    power = 100 * generic_output(wind) + noise_mw * np.random.default_rng(0).random(len(time))
    issued = time.normalize() - pd.Timedelta("18h")
    farm = winnow.Forecaster(
        kind="wind", timezone="UTC", resolution="1h", capacity_mw=100, models=["power_curve"]
    ).fit(
        pd.DataFrame({"start": time, "power_mw": power})[:-48],
        pd.DataFrame({"time": time, "issued_at": issued, "wind_speed_100m": wind}),
    )
    return farm.predict("2024-01-23T09:00Z")[["q0.1", "q0.5", "q0.9"]].to_numpy()


def test_a_trickle_is_forecast_as_nothing_only_where_calms_stop_the_farm():
    stopping, trickling = forecast_in_a_breeze(0), forecast_in_a_breeze(0.5)
    assert ((trickling > 0) & (trickling < 1)).any()
    assert not ((stopping > 0) & (stopping < 1)).any()
    assert (stopping >= 1).any()
