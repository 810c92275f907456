import numpy as np
import pandas as pd
import pytest

from tests import sites
from tests.sites import replayed, values
from winnow.timeline.calendars import Calendar

TIMES = pd.date_range("2023-01-01", "2024-05-20", freq="h", tz="Asia/Shanghai")
CITY = sites.TOWN | {"timezone": "Asia/Shanghai", "calendar": "CN", "models": ["regression"]}
CITY |= {"retention": {"enabled": False}}


@pytest.fixture(scope="module")
def city():
    """Load that grows by a third in a year, rests on days off, and answers the heat late."""
    random, days = (
        np.random.default_rng(0),
        (TIMES.tz_localize(None) - pd.Timestamp(0)).days.to_numpy(),
    )
    spells = pd.Series(random.normal(0, 40, len(TIMES))).ewm(span=100).mean().to_numpy()
    heat = 20 - 4 * np.cos(TIMES.hour.to_numpy() * np.pi / 12) + spells
    felt = pd.Series(heat).ewm(span=12).mean().to_numpy()
    off = Calendar("CN").is_day_off(days)
    shape = 500 - 80 * np.cos((TIMES.hour.to_numpy() - 2) * np.pi / 12) - 90 * off
    load = (shape + 9 * (felt - 21).clip(0)) * 1.33 ** (np.arange(len(TIMES)) / 8760)
    load = pd.Series(load + random.normal(0, 3, len(TIMES)), TIMES)
    weather = [
        {
            "source": "city",
            "issued_at": (time.normalize() - 12 * sites.DAY).isoformat(),
            "time": (time + sites.HOUR / 2).isoformat(),
            "values": {"temperature_2m": degrees},
        }
        for time, degrees in zip(TIMES, heat, strict=True)
    ]
    readings = [
        {"series": "city", "start": t.isoformat(), "power_mw": mw} for t, mw in load.items()
    ]
    return load, {"load": readings, "weather": weather}


def mape(forecast, load):
    return abs(
        values(forecast) / load[[pd.Timestamp(p["start"]) for p in forecast["points"]]] - 1
    ).mean()


def test_a_make_up_sunday_and_the_may_holidays_are_foreseen(tmp_path, city):
    load, feeds = city
    sent = replayed(tmp_path, {"city": CITY}, feeds, "2024-04-27", "2024-05-02")["forecasts"]
    assert [m["peaks"][0]["day"][5:] for m in sent] == ["04-28", "04-29", "04-30", "05-01", "05-02"]
    # A working day taken for a day off, or the other way round, would be 18% out.
    assert max(mape(forecast, load) for forecast in sent) < 0.05


def test_ten_days_each_have_a_peak_and_the_screened_inputs_are_named(tmp_path, city):
    load, feeds = city
    series = {"city": CITY | {"days_ahead": 10, "models": ["bayesian_network"], "retention": {}}}
    topics = replayed(tmp_path, series, feeds, "2024-03-10", "2024-03-10 02:00")
    (forecast,) = topics["forecasts"]
    assert mape(forecast, load) < 0.04
    for peak, day in zip(forecast["peaks"], values(forecast).reshape(10, 24), strict=True):
        assert (peak["value"], pd.Timestamp(peak["start"]).tz_convert(TIMES.tz).hour) == (
            day.max(),
            day.argmax(),
        )
    assert {"off", "temperature.lag12h"} <= set(forecast["screened_inputs"])
    assert len(topics["valuations"][0]["samples"]) > 400


def test_intraday_follows_a_step_that_the_day_ahead_forecast_could_not_know(tmp_path, city):
    load, feeds = city
    wander = pd.Series(np.random.default_rng(1).normal(0, 60, len(load)), TIMES).ewm(span=24).mean()
    step = 80 * (pd.Timestamp("2024-03-12 01:00Z") <= TIMES)
    readings = [
        m | {"power_mw": mw} for m, mw in zip(feeds["load"], load + wander + step, strict=True)
    ]
    series = {"city": CITY | {"intraday_hours": 2}}
    topics = replayed(
        tmp_path, series, feeds | {"load": readings}, "2024-03-12 03:00", "2024-03-12 03:30"
    )
    (forecast,) = topics["forecasts"]
    assert (forecast["product"], "peaks" in forecast) == ("intraday", False)
    assert mape(forecast, load + wander + step) < mape(forecast, load + wander) / 2
