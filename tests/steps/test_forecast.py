import numpy as np
import pytest

from tests import sites
from tests.sites import band_width, replayed, values

TIMES = sites.hours("2021-01-01", 60)
FARM, SPOT = {"farm": sites.FARM}, {"spot": sites.MARKET}


def test_wind_is_forecast_at_each_gate_and_settled_in_money(tmp_path):
    feeds, money = (
        sites.wind_farm(TIMES),
        {"currency": "EUR", "revenue": 80, "over": 30, "under": 10},
    )
    series = {"farm": sites.FARM | {"money": money}}
    topics = replayed(tmp_path, series, feeds, "2021-02-20", "2021-02-22 01:00")
    first, second = topics["forecasts"]
    assert (first["issued_at"], second["issued_at"]) == (
        "2021-02-20T09:00:00Z",
        "2021-02-21T09:00:00Z",
    )
    actual = np.array([m["power_mw"] for m in feeds["generation"] if "02-21T" in m["start"]])
    error = values(first) - actual
    (score,) = topics["scores"]
    assert (score["forecast_id"], score["issued_at"]) == (first["id"], "2021-02-22T00:00:00Z")
    assert score["cost"] == pytest.approx(30 * error.clip(0).sum() - 10 * error.clip(max=0).sum())
    assert score["revenue"] == pytest.approx(80 * actual.sum() - score["cost"])
    assert score["cost"] < score["naive_cost"] / 2
    assert all(point["value"] <= point["quantiles"]["0.5"] for point in first["points"])


def test_weather_issued_after_the_gate_brings_a_named_fallback_and_an_alert(tmp_path):
    feeds = sites.wind_farm(TIMES)
    for run in feeds["weather"]:
        if "02-22T" in run["time"]:
            run["issued_at"] = "2021-02-21T09:00:01Z"
    topics = replayed(tmp_path, FARM, feeds, "2021-02-20", "2021-02-23")
    before, fallback, after = topics["forecasts"]
    assert (before["fallback"], after["fallback"]) == (None, None)
    assert fallback["fallback"] == "no weather for 23 of 24 intervals"
    assert band_width(fallback) > 2 * band_width(before)
    assert values(fallback).mean() > 20, "missing weather is not calm"
    assert [(a["code"], a["state"]) for a in topics["alerts"]] == [
        ("fallback", "firing"),
        ("missing_input", "firing"),
        ("fallback", "resolved"),
        ("missing_input", "resolved"),
    ]


def test_a_new_farm_gets_a_labelled_fallback_and_then_a_model(tmp_path):
    topics = replayed(tmp_path, FARM, sites.wind_farm(TIMES), "2020-12-31", "2021-01-08")
    reasons = [forecast["fallback"] for forecast in topics["forecasts"]]
    assert (reasons[0], reasons[-1]) == ("no trained model yet", None)


def test_no_price_is_made_up_for_a_market_without_history(tmp_path):
    topics = replayed(tmp_path, SPOT, {"market": []}, "2021-02-20", "2021-02-21")
    (forecast,) = topics["forecasts"]
    assert (forecast["points"], topics["bids"]) == ([], [])
    assert forecast["fallback"] == "no recent readings to forecast from"


@pytest.mark.parametrize(("side", "level"), [("buy", "0.9"), ("sell", "0.1")])
def test_a_clearing_result_corrects_the_next_bid(tmp_path, side, level):
    series = {"spot": sites.MARKET | {"bid": {"side": side, "fill_probability": 0.9}}}
    topics = replayed(tmp_path, series, sites.spot_market(TIMES), "2021-02-20", "2021-02-21 09:30")
    (correction,) = topics["corrections"]
    assert correction["issued_at"] == "2021-02-20T10:00:00Z"
    assert correction["correction"] != 0
    assert [bids["points"][0]["correction"] for bids in topics["bids"]] == [
        0,
        correction["correction"],
    ]
    quantiles = [point["quantiles"][level] for point in topics["forecasts"][1]["points"]]
    assert [point["price"] for point in topics["bids"][1]["points"]] == pytest.approx(quantiles)


def test_each_monthly_figure_brings_the_next_twelve_months(tmp_path):
    figures = sites.region("2019", "2021-02")
    series = {"region": sites.REGION | {"models": ["naive"]}}
    topics = replayed(tmp_path, series, {"consumption": figures}, "2020-12-15", "2021-02-15")
    assert [m["issued_at"][:10] for m in topics["forecasts"]] == ["2021-01-01", "2021-02-01"]
    last_year = [figure["energy_mwh"] for figure in figures[12:24]]
    assert values(topics["forecasts"][0]) == pytest.approx(last_year, rel=0.03)


def test_what_arrives_after_a_gate_changes_nothing_before_it(tmp_path):
    def run(factor):
        feeds = sites.wind_farm(TIMES) | sites.spot_market(TIMES)
        for reading in feeds["generation"][24 * 51 + 9 :]:
            reading["power_mw"] *= factor
        for result in feeds["market"][24 * 52 :]:
            result["price"] *= factor
        return replayed(tmp_path, FARM | SPOT, feeds, "2021-02-20", "2021-02-23")["forecasts"]

    one, other = run(1), run(0.5)
    assert one[:4] == other[:4]
    assert one[4] != other[4]
    assert one[5] != other[5]


def test_a_day_with_a_gap_is_scored_a_day_after_the_feed_has_passed_it(tmp_path):
    feeds = sites.wind_farm(TIMES)
    del feeds["generation"][24 * 51 + 5]
    score = replayed(tmp_path, FARM, feeds, "2021-02-20", "2021-02-23 02:00")["scores"][-1]
    assert (score["points"], score["issued_at"]) == (23, "2021-02-23T01:00:00Z")
