"""A simulated solar plant, through replay and `check`."""

import re

import numpy as np
import pandas as pd
import pytest
from pvlib import solarposition
from typer.testing import CliRunner

from tests import sites
from tests.guard.places import codes
from winnow.cli import app

TIMES = sites.hours("2021-03-01", 70)
NOWHERE = {name: value for name, value in sites.PLANT.items() if not name.endswith("itude")}
SPAN = "2021-04-25", "2021-05-08"


def replayed(folder, feeds, span=SPAN, settings=sites.PLANT, **more):
    return sites.replayed(folder, {"plant": settings | more}, feeds, *span)


def points_of(topics, product="day_ahead"):
    """Each forecast point, with the sun's elevation in its middle and the plant's sound reading."""
    sent = [point for f in topics["forecasts"] if f["product"] == product for point in f["points"]]
    table = pd.json_normalize(sent).assign(start=lambda rows: pd.to_datetime(rows.start))
    sun = solarposition.get_solarposition(table.start + sites.HOUR / 2, 45, 10)
    truth = pd.Series([one["power_mw"] for one in sites.solar_plant(TIMES)["generation"]], TIMES)
    return table.assign(sun=sun.elevation.to_numpy(), actual=truth[table.start].to_numpy())


def error(topics, product="day_ahead"):
    points = points_of(topics, product)
    return abs(points.value - points.actual).mean()


def changed(first, end, change):
    """The plant's feeds, with other readings on the days from `first` up to `end`."""
    feeds = sites.solar_plant(TIMES)
    rows = feeds["generation"][24 * first : 24 * end]
    for row, mw in zip(rows, change(np.array([r["power_mw"] for r in rows])), strict=True):
        row["power_mw"] = float(mw)
    return feeds


def check(folder, feeds, settings=sites.PLANT):
    config = sites.write_site(folder, {"plant": settings}, feeds)
    return CliRunner().invoke(app, ["check", str(config)]).output


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return replayed(tmp_path_factory.mktemp("plant"), sites.solar_plant(TIMES))


def test_it_beats_the_naive_forecast_and_its_nights_raise_no_alert(clean):
    assert sum(s["cost"] for s in clean["scores"]) < 0.6 * sum(
        s["naive_cost"] for s in clean["scores"]
    )
    assert not clean["alerts"]
    assert not [f for f in clean["forecasts"] if "warnings" in f or f.get("fallback")]


def test_it_is_exactly_nothing_at_night_and_its_band_is_judged_by_daylight(clean):
    points = points_of(clean)
    night = points[points.sun < -9]
    assert len(night) > 80
    assert not night.filter(regex="value|quantiles").to_numpy().any()
    held = points.actual.between(points["quantiles.0.1"], points["quantiles.0.9"])
    scored = points.index < 24 * len(clean["scores"])
    coverage = np.mean([score["coverage"] for score in clean["scores"]])
    assert coverage == pytest.approx(held[scored & (points.sun > -7)].mean(), abs=0.02)
    assert coverage < held[scored].mean() - 0.03


def test_without_coordinates_it_is_nearly_as_good(tmp_path, clean):
    topics = replayed(tmp_path, sites.solar_plant(TIMES), settings=NOWHERE)
    assert error(topics) < 1.15 * error(clean)
    assert not points_of(topics).query("sun < -15").value.any()


def test_a_plant_with_no_history_is_forecast_by_physics(tmp_path, clean):
    topics = replayed(
        tmp_path, {"weather": sites.solar_plant(TIMES)["weather"]}, models=["default"]
    )
    assert {forecast["model"] for forecast in topics["forecasts"]} == {"physical"}
    assert error(topics) < 0.25 * points_of(topics).actual.mean()


def test_without_weather_it_follows_the_sun(tmp_path):
    topics = replayed(tmp_path, {"generation": sites.solar_plant(TIMES)["generation"]})
    assert error(topics) < 0.45 * points_of(topics).actual.mean()


@pytest.mark.parametrize(
    "change",
    [lambda mw: mw.clip(0.07), lambda mw: mw + 0.09 * (TIMES.hour == 1)],
    ids=["offset", "blip"],
)
def test_a_meter_that_shows_a_little_at_night_does_not_move_the_place(tmp_path, clean, change):
    topics = replayed(tmp_path, changed(0, 70, change), settings=NOWHERE)
    assert error(topics) < 1.25 * error(clean)
    assert not topics["alerts"]


@pytest.mark.parametrize("days", [3, 6])
def test_dull_first_days_do_not_pass_for_the_plants_best(tmp_path, days):
    feeds = changed(0, 55, lambda mw: mw / 5)
    for weather in feeds["weather"][: 24 * 55]:
        weather["values"]["shortwave_radiation"] /= 5
    feeds["generation"] = feeds["generation"][24 * (55 - days) : 24 * 55]
    topics = replayed(tmp_path, feeds, ("2021-04-25", "2021-04-26"), models=["default"])
    points = points_of(topics)
    assert points.value.sum() == pytest.approx(points.actual.sum(), rel=0.3)
    assert points["quantiles.0.9"].max() > 0.9 * points.actual.max()


def test_radiation_is_needed_only_by_day_and_cloud_may_rest_all_day(tmp_path):
    feeds, cloud = sites.solar_plant(TIMES), 50 + 40 * np.sin(np.arange(len(TIMES)) / 7)
    cloud[24 * 58 : 24 * 60], cloud[24 * 62 : 24 * 64] = 100, 0
    for weather, cover in zip(feeds["weather"], cloud, strict=True):
        weather["values"] = {k: v for k, v in weather["values"].items() if v} | {
            "cloud_cover": cover
        }
    assert [alert["message"] for alert in replayed(tmp_path, feeds)["alerts"]] == []


def test_inverters_need_not_wake_together(tmp_path):
    feeds = sites.solar_plant(TIMES)
    feeds["generation"] = [
        one | {"part": part, "power_mw": one["power_mw"] / 2}
        for one in feeds["generation"]
        for part, wakes_at in (("east", 0), ("west", 0.1))
        if one["power_mw"] > wakes_at
    ]
    assert [alert["message"] for alert in replayed(tmp_path, feeds, parts=2)["alerts"]] == []


def test_the_next_hours_follow_the_newest_readings(tmp_path):
    feeds, span = {"generation": sites.solar_plant(TIMES)["generation"]}, (SPAN[0], "2021-05-02")
    topics = replayed(tmp_path, feeds, span, intraday_hours=1)
    assert error(topics, "intraday") < 0.6 * error(topics)


def test_an_inverter_that_sleeps_at_night_is_not_silent(tmp_path):
    feeds = sites.solar_plant(TIMES)
    feeds["generation"] = [one for one in feeds["generation"] if one["power_mw"]]
    topics = replayed(tmp_path, feeds, gate="23:30")
    assert len(topics["scores"]) > 8
    assert [alert["message"] for alert in topics["alerts"]] == []
    assert not [forecast for forecast in topics["forecasts"] if "warnings" in forecast]


@pytest.mark.parametrize("left", [0, 0.05])
def test_snow_on_the_panels_is_a_new_level_until_it_slides_off(tmp_path, clean, left):
    topics = replayed(tmp_path, changed(57, 63, lambda mw: mw * left))
    sent, usual = (dict(enumerate(run["forecasts"], 56)) for run in (topics, clean))
    for day in range(60, 63):
        assert "level_change" in codes(sent[day])
        assert sites.values(sent[day]).sum() < 0.4 * sites.values(usual[day]).sum()
    assert sites.values(sent[67]).sum() > 0.8 * sites.values(usual[67]).sum()
    # An outage is kept out of training, but it cost what it cost.
    assert len(topics["scores"]) == len(clean["scores"])
    assert ("no_output_in_sun" in {alert["code"] for alert in topics["alerts"]}) == (left == 0)


@pytest.mark.parametrize(
    ("change", "code"),
    [(lambda mw: np.roll(mw, 8), "output_at_night"), (lambda mw: 0 * mw + 4, "stuck_meter")],
    ids=["wrong clock", "stuck meter"],
)
def test_sick_readings_raise_their_alert_and_move_no_forecast(tmp_path, clean, change, code):
    topics = replayed(tmp_path, changed(57, 61, change))
    assert {alert["code"] for alert in topics["alerts"]} == {code, "suspect_readings"}
    assert error(topics) < 1.2 * error(clean)


def test_notices_money_and_grid_scores_are_as_for_wind(tmp_path, clean):
    def notice(day, **limit):
        span = {"start": f"2021-04-{day}T00:00Z", "end": f"2021-04-{day + 1}T00:00Z"}
        return {"series": "plant", "available_at": "2021-04-20T00:00Z", **span, **limit}

    notices = [
        notice(27, available_mw=5, reason="outage"),
        notice(28, available_mw=1, reason="curtailment"),
    ]
    money = {"currency": "EUR", "revenue": 50, "over": 10, "under": 10}
    feeds = sites.solar_plant(TIMES) | {"availability": notices}
    topics = replayed(tmp_path, feeds, money=money, objective="rmse", grid={})
    halved, curtailed = topics["forecasts"][1:3]
    assert sites.values(halved) == pytest.approx(sites.values(clean["forecasts"][1]) / 2, abs=0.05)
    assert (
        max(point["capped"] for point in curtailed["points"]) == 1 < sites.values(curtailed).max()
    )
    assert topics["scores"][0]["revenue"] > 0
    assert 0.85 < topics["scores"][0]["grid"]["accuracy"] < 1


def test_days_with_cut_output_get_the_lowest_values(tmp_path):
    times, cut = sites.hours("2021-03-01", 120), range(3, 110, 9)
    feeds = sites.solar_plant(times)
    for row in (row for day in cut for row in feeds["generation"][24 * day : 24 * day + 24]):
        row["power_mw"] *= 0.5
    topics = replayed(tmp_path, feeds, ("2021-06-25", "2021-06-26"), retention={"enabled": True})
    values = np.array([day["value"] for day in topics["valuations"][0]["samples"]])
    assert len(set(values.argsort()[: len(cut) + 4]) & set(cut)) >= len(cut) - 2
    assert "shortwave_radiation" in {one["name"] for one in topics["valuations"][0]["features"]}


@pytest.mark.parametrize(("first", "latitude"), [("2021-03-01", 45), ("2021-05-01", 69.6)])
def test_check_finds_nothing_wrong_with_a_sound_plant(tmp_path, first, latitude):
    feeds = sites.solar_plant(sites.hours(first, 70), place=(latitude, 10))
    assert "Check:" not in check(tmp_path, feeds, sites.PLANT | {"latitude": latitude})


@pytest.mark.parametrize(
    ("feeds", "settings", "sign"),
    [
        (
            changed(0, 70, lambda mw: np.roll(mw, 2)),
            sites.PLANT,
            r"2\.\d h after the sun|1.9 h after the sun",
        ),
        (
            changed(31, 70, lambda mw: np.roll(mw, 1)),
            sites.PLANT,
            "after the sun does in 2 of 3 months",
        ),
        (changed(0, 70, lambda mw: np.roll(mw, -3)), NOWHERE, "h before the radiation"),
        (sites.solar_plant(TIMES), sites.PLANT | {"longitude": -10}, "negative west of Greenwich"),
        (changed(0, 70, lambda mw: mw / 1000), sites.PLANT, "never above 0.* of capacity"),
        (
            {"generation": sites.solar_plant(TIMES)["generation"]},
            sites.PLANT,
            "no shortwave_radiation",
        ),
        (sites.solar_plant(TIMES), sites.PLANT | {"latitude": -45}, "negative in the south"),
        (sites.solar_plant(TIMES), sites.PLANT | {"capacity_mw": 100}, "Check `capacity_mw`"),
    ],
    ids=[
        "zone",
        "summer time",
        "no coordinates",
        "longitude",
        "unit",
        "no weather",
        "latitude",
        "capacity",
    ],
)
def test_check_knows_the_signs(tmp_path, feeds, settings, sign):
    assert re.search(sign, check(tmp_path, feeds, settings))


def test_check_says_that_radiation_from_the_plants_own_sensor_flatters(tmp_path):
    feeds = sites.solar_plant(TIMES)
    for weather, reading in zip(feeds["weather"], feeds["generation"], strict=True):
        weather["values"]["shortwave_radiation"] = 80 * reading["power_mw"]
    assert re.search("shortwave_radiation .*measure", check(tmp_path, feeds))
