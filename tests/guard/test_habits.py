"""What a series has always done is no fault, and what it has never done is."""

import numpy as np
import pandas as pd
import pytest

from tests import sites
from tests.guard.places import codes
from tests.sites import replayed, values

TIMES = sites.hours("2021-01-01", 45)
TOWN = sites.TOWN | {"models": ["regression"], "retention": {"enabled": False}}


def works():
    feeds = sites.town(TIMES)
    for time, reading in zip(TIMES, feeds["load"], strict=True):
        if time.hour < 7 or time.hour > 20:
            reading["power_mw"] = 2.0
    return feeds


def test_a_load_that_is_flat_every_night_is_no_stuck_meter(tmp_path):
    topics = replayed(tmp_path, {"town": TOWN}, works(), "2021-02-09", "2021-02-12")
    assert topics["alerts"] == []
    assert values(topics["forecasts"][-1])[:7].tolist() == [2.0] * 7


def test_the_same_load_stuck_through_a_day_is_flagged(tmp_path):
    feeds = works()
    for reading in feeds["load"][24 * 38 + 8 : 24 * 39 + 9]:
        reading["power_mw"] = 431.0
    topics = replayed(tmp_path, {"town": TOWN}, feeds, "2021-02-09", "2021-02-09 10:00")
    assert "stuck_meter" in [alert["code"] for alert in topics["alerts"]]
    assert codes(topics["forecasts"][0]) == ["suspect_readings"]


def test_a_day_of_placeholder_zeros_is_as_a_day_not_yet_published(tmp_path):
    zeros, gap = sites.spot_market(TIMES), sites.spot_market(TIMES)
    for result in zeros["market"][24 * 39 : 24 * 40]:
        result["price"] = 0
    del gap["market"][24 * 39 : 24 * 40]
    ours, theirs = (
        replayed(tmp_path, {"spot": sites.MARKET}, feeds, "2021-02-09", "2021-02-09 10:00")
        for feeds in (zeros, gap)
    )
    assert values(ours["forecasts"][0]) == pytest.approx(values(theirs["forecasts"][0]))
    assert "placeholder" in [alert["code"] for alert in ours["alerts"]]
    assert codes(ours["forecasts"][0]) == ["suspect_readings"]


def test_a_month_that_is_always_0_is_forecast_as_0(tmp_path):
    readings = sites.region("2017-01-01", "2021-12-01")
    for reading in readings:
        reading["energy_mwh"] *= pd.Timestamp(reading["start"]).month not in (1, 2, 11, 12)
    feeds, series = {"consumption": readings}, {"region": sites.REGION}
    (message,) = replayed(tmp_path, series, feeds, "2021-12-31", "2022-01-02")["forecasts"]
    year, last_year = values(message), np.array([row["energy_mwh"] for row in readings[-12:]])
    assert year[[0, 1, 10, 11]].tolist() == [0] * 4
    assert year == pytest.approx(last_year, rel=0.2)


@pytest.mark.parametrize(
    ("workdays", "expected"), [([], ["calendar_incomplete"]), (["2060-09-26"], [])]
)
def test_a_year_without_its_make_up_days_is_warned_of_near_a_holiday(tmp_path, workdays, expected):
    feeds = sites.town(sites.hours("2060-09-01", 26))
    series = {"town": TOWN | {"calendar": "CN", "workdays": workdays}}
    (message,) = replayed(tmp_path, series, feeds, "2060-09-25", "2060-09-25 10:00")["forecasts"]
    assert codes(message) == expected
