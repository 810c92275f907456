"""What real feeds do, and the right result."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import sites
from tests.sites import replayed, values
from winnow.timeline.quality import FAULTS

TIMES = sites.hours("2021-01-01", 40)
FARM = {"farm": sites.FARM}
GATE, AFTER_GATE = "2021-02-05", "2021-02-05 10:00"


def forecast(folder, feeds, series=FARM):
    (message,) = replayed(folder, series, feeds, GATE, AFTER_GATE)["forecasts"]
    return message


def alerts(topics, code):
    return [(a["issued_at"][5:10], a["state"]) for a in topics["alerts"] if a["code"] == code]


def notice(start, end, mw, reason, **more):
    return {
        "series": "farm",
        "start": start,
        "end": end,
        "available_mw": mw,
        "reason": reason,
    } | more


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return forecast(tmp_path_factory.mktemp("clean"), sites.wind_farm(TIMES))


@settings(max_examples=8)
@given(st.randoms(use_true_random=True), st.integers(1, 200))
def test_order_repeats_and_batching_change_no_forecast(tmp_path_factory, clean, random, batch):
    feeds = {}
    for topic, messages in sites.wind_farm(TIMES).items():
        messages += random.sample(messages, 100)
        random.shuffle(messages)
        feeds[topic] = [messages[n : n + batch] for n in range(0, len(messages), batch)]
    assert forecast(tmp_path_factory.mktemp("shuffled"), feeds) == clean


def test_of_two_values_for_one_interval_the_later_counts(tmp_path, clean):
    feeds = sites.wind_farm(TIMES)
    feeds["generation"][:0] = [m | {"power_mw": 1} for m in feeds["generation"][100:300]]
    assert forecast(tmp_path, feeds) == clean


@pytest.mark.parametrize(
    ("code", "spoil"),
    [
        ("stuck_meter", lambda mw: 37.5),
        ("impossible_reading", lambda mw: -9999),
        ("wrong_unit", lambda mw: 50 if mw < 20 else mw * 1000),
        ("no_output_in_wind", lambda mw: 0),
    ],
)
def test_a_sick_meter_is_as_a_gap_with_an_alert_and_another_on_recovery(tmp_path, code, spoil):
    sick, gap = sites.wind_farm(TIMES), sites.wind_farm(TIMES)
    first, end = 24 * 31 + 8, 24 * 32 + 6
    for hour in range(first, end):
        power = 5 if hour % 5 == 0 and first < hour < end - 1 else 80
        sick["generation"][hour]["power_mw"] = spoil(power)
        for feeds in (sick, gap):
            feeds["weather"][hour]["values"]["wind_speed_100m"] = 11 + np.sin(hour)
    del gap["generation"][first:end]
    ours, theirs = (replayed(tmp_path, FARM, f, "2021-01-30", "2021-02-05") for f in (sick, gap))
    # An outage is scored, and the hours around it teach the bands nothing.
    scored, near = ([24] * 4, 0.02) if code == "no_output_in_wind" else ([8, 18, 24, 24], None)
    # A gate saw the first sick hour before it could be told, which leaves a trace in the bands.
    last, expected = (values(topics["forecasts"][-1]) for topics in (ours, theirs))
    assert last == pytest.approx(expected, rel=near, abs=0.1)
    assert sorted(s["points"] for s in ours["scores"]) == scored
    assert alerts(ours, code) == [("02-02", "firing"), ("02-03", "resolved")]
    if code == "wrong_unit":
        assert "80000 MW is above farm's capacity of 100 MW" in ours["dead-letters"][0]["reason"]


def test_a_calm_day_with_the_farms_own_use_and_a_day_at_full_power_are_sound(tmp_path):
    feeds = sites.wind_farm(TIMES)
    for hour in range(24 * 31, 24 * 33):
        speed, mw = (2, -0.3) if hour < 24 * 32 else (15, 100)
        feeds["weather"][hour]["values"]["wind_speed_100m"] = speed + np.sin(hour)
        feeds["generation"][hour]["power_mw"] = mw
    topics = replayed(tmp_path, FARM, feeds, "2021-01-31", "2021-02-04 01:00")
    assert not {alert["code"] for alert in topics["alerts"]} & FAULTS.keys()
    assert [score["points"] for score in topics["scores"]] == [24] * 3


def test_a_price_held_at_its_floor_is_no_stuck_meter(tmp_path):
    feeds = sites.spot_market(TIMES)
    for result in feeds["market"][24 * 32 : 24 * 33]:
        result["price"] = -500
    topics = replayed(tmp_path, {"spot": sites.MARKET}, feeds, "2021-02-01", "2021-02-04")
    assert topics["alerts"] == []
    assert topics["scores"][0]["mae"] > 500


def test_weather_that_cannot_be_is_missing_and_not_a_storm(tmp_path):
    feeds = sites.wind_farm(TIMES)
    for run in feeds["weather"][24 * 36 : 24 * 37]:
        run["values"] |= {"wind_speed_100m": 90, "temperature_2m": -273.2}
    topics = replayed(tmp_path, FARM, feeds, GATE, "2021-02-07")
    assert topics["forecasts"][0]["fallback"].startswith("no weather")
    assert values(topics["forecasts"][0]).mean() > 20
    assert alerts(topics, "impossible_weather") == [("02-05", "firing"), ("02-06", "resolved")]


def test_half_a_farm_down_for_maintenance_halves_that_days_forecast(tmp_path, clean):
    plan = notice("2021-02-06", "2021-02-07", 50, "maintenance", available_at="2021-02-01")
    halved = forecast(tmp_path, sites.wind_farm(TIMES) | {"availability": [plan]})
    assert values(halved) == pytest.approx(values(clean) / 2, abs=1e-5)
    withdrawn = [plan, plan | {"available_mw": 100, "available_at": "2021-02-02"}]
    assert forecast(tmp_path, sites.wind_farm(TIMES) | {"availability": withdrawn}) == clean


def test_a_planned_curtailment_caps_its_points_and_leaves_their_values(tmp_path, clean):
    plan = notice("2021-02-06 03:00", "2021-02-06 05:00", 1, "curtailment", available_at=GATE)
    capped = forecast(tmp_path, sites.wind_farm(TIMES) | {"availability": [plan]})
    assert (values(capped) == values(clean)).all()
    assert [point.get("capped") for point in capped["points"][2:6]] == [None, 1, 1, None]


@pytest.mark.parametrize("told_by", ["flag", "curtailment", "outage"])
def test_held_back_output_is_not_learnt_as_weak_wind(tmp_path, told_by):
    feeds, gap = sites.wind_farm(TIMES), sites.wind_farm(TIMES)
    del gap["generation"][: 24 * 15]
    for reading in feeds["generation"][: 24 * 15]:
        reading |= {"power_mw": reading["power_mw"] / 10, "curtailed": told_by == "flag"}
    if told_by != "flag":
        feeds["availability"] = [notice("2021-01-01", "2021-01-16", 10, told_by)]
    assert forecast(tmp_path, feeds) == forecast(tmp_path, gap)


def test_history_is_rescaled_when_capacity_grows(tmp_path, clean):
    feeds = sites.wind_farm(TIMES)
    for reading in feeds["generation"][: 24 * 30]:
        reading["power_mw"] /= 2
    grown = {"farm": sites.FARM | {"capacity_mw": {"2020-01-01": 50, "2021-01-31": 100}}}
    assert values(forecast(tmp_path, feeds, grown)) == pytest.approx(values(clean))


def test_ten_minute_readings_by_turbine_give_the_farms_hourly_score(tmp_path):
    feeds = sites.wind_farm(TIMES)
    hourly, feeds["generation"] = feeds["generation"], []
    for hour, reading in enumerate(hourly):
        for tenth, turbine in np.ndindex(6, 4):
            start = (TIMES[hour] + pd.Timedelta(minutes=10 * tenth)).isoformat()
            lost = (hour % 7 == 0 and turbine == 0) or (hour % 5 == 0 and tenth == 3)
            # On the scored day, too little is left of 05:00, and two turbines of 06:00.
            lost |= (hour == 24 * 36 + 5 and tenth > 1) or (hour == 24 * 36 + 6 and turbine > 1)
            if not lost:
                mw = reading["power_mw"] / 4
                feeds["generation"].append(
                    reading | {"start": start, "part": turbine, "power_mw": mw}
                )
    topics = replayed(
        tmp_path, {"farm": sites.FARM | {"parts": 4}}, feeds, GATE, "2021-02-07 01:00"
    )
    errors = values(topics["forecasts"][0]) - [m["power_mw"] for m in hourly[24 * 36 : 24 * 37]]
    (score,) = topics["scores"]
    reporting = [0.5 if hour == 6 else 1 - 0.25 * ((24 * 36 + hour) % 7 == 0) for hour in range(24)]
    assert score["points"] == 23
    assert score["mae"] == pytest.approx(abs(np.delete(errors * reporting, 5)).mean())


@pytest.mark.parametrize("resolution", ["1h", "15min"])
def test_hourly_prices_may_turn_quarter_hourly(tmp_path, resolution):
    hourly = sites.spot_market(TIMES)["market"]
    quarters = [
        result | {"start": (time + pd.Timedelta(minutes=minutes)).isoformat()}
        for time, result in zip(TIMES, hourly, strict=True)
        for minutes in (0, 15, 30, 45)
    ]
    series = {"spot": sites.MARKET | {"resolution": resolution}}
    turning = forecast(tmp_path, {"market": hourly[: 24 * 33] + quarters[96 * 33 :]}, series)
    steady = forecast(tmp_path, {"market": hourly if resolution == "1h" else quarters}, series)
    assert values(turning) == pytest.approx(values(steady), abs=1e-3)


def test_stamps_of_1970_and_2099_are_dead_letters_and_change_nothing(tmp_path, clean):
    feeds = sites.wind_farm(TIMES)
    feeds["generation"] += [
        feeds["generation"][0] | {"start": y} for y in ("1970-01-01", "2099-01-01")
    ]
    topics = replayed(tmp_path, FARM, feeds, GATE, AFTER_GATE)
    assert [json.loads(m["raw"])["start"][:4] for m in topics["dead-letters"]] == ["1970", "2099"]
    assert topics["forecasts"] == [clean]


@pytest.mark.parametrize(("gate", "points"), [("2021-03-27", 23), ("2021-10-30", 25)])
def test_a_day_with_a_clock_change_has_its_own_number_of_points(tmp_path, gate, points):
    times = sites.hours(pd.Timestamp(gate) - 30 * sites.DAY, 34)
    berlin = {"timezone": "Europe/Berlin"}
    series = {"farm": sites.FARM | berlin, "spot": sites.MARKET | berlin}
    feeds = sites.wind_farm(times) | sites.spot_market(times)
    sent = replayed(tmp_path, series, feeds, gate, f"{gate} 12:00")["forecasts"]
    assert [(len(m["points"]), m["fallback"]) for m in sent] == [(points, None)] * 2


def test_errors_that_drift_and_a_feed_that_stops_raise_alerts(tmp_path):
    feeds = sites.wind_farm(sites.hours("2021-01-01", 130))
    del feeds["generation"][24 * 122 :]
    for hour, reading in enumerate(feeds["generation"][24 * 110 :]):
        reading["power_mw"] *= 0.4 if hour % 3 == 0 else 1
    topics = replayed(tmp_path, FARM, feeds, "2021-04-10", "2021-05-07")
    ((day, state),) = alerts(topics, "error_drift")
    assert state == "firing"
    assert "04-23" <= day <= "05-01"
    assert alerts(topics, "feed_silent") == [("05-03", "firing")]
