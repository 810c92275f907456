"""Files that were once refused, misread or drafted wrongly, each drafted with no edit."""

import pandas as pd
import pytest
from pytest import approx
from typer.testing import CliRunner

from tests.feeds.draft.drafting import CASES, drafted, files_of, read_by, written
from winnow.cli import app

BERLIN, CHICAGO, LONDON = "Europe/Berlin", "America/Chicago", "Europe/London"
CHINA = "Asia/Shanghai"
READINGS = {  # The zone, kind, series, how many readings it has, and the first.
    "aemo-cid": ("Australia/Brisbane", "wind", "AAWF1", 12, ("2024-06-12T14:00", 32.11)),
    "cumulative-meter": ("UTC", "wind", "meter", 23, ("2024-06-13T00:00", 9.492)),
    "elexon-b1610": (LONDON, "wind", "b1610", 24, ("2024-06-12T23:00", 32.112)),
    "elia-wind": ("Europe/Brussels", "wind", "Offshore", 12, ("2024-06-13T00:45", 338.02)),
    "entsoe-mtu": (BERLIN, "wind", "gen", 24, ("2024-06-12T22:00", 289)),
    "entsoe-prices": (BERLIN, "price", "prices", 20, ("2024-01-14T23:00", 50.5)),
    "ercot-dst-suffix": (CHICAGO, "load", "load", 25, ("2022-11-06T05:00", 1000)),
    "ercot-nodes": (CHICAGO, "price", "HB_A", 14, ("2024-01-15T06:00", 21)),
    "greenbyte-turbine-files": ("UTC", "wind", "hilltop", 40, ("2024-06-13T00:00", 1.1084)),
    "hour-ending-autumn": (CHICAGO, "price", "prices", 28, ("2024-11-03T05:00", 101)),
    "init-merges-cities": (CHINA, "consumption", "甲市", 84, ("2017-12-31T16:00", 971_160)),
    "init-monthly-auction": (CHINA, "auction", "auction", 28, ("2021-12-31T16:00", -39.5)),
    "init-picks-wrong-load": (LONDON, "load", "demand", 96, ("2024-01-15T00:00", 20_090)),
    "many-fuels": (BERLIN, "wind", "gen", 24, ("2024-06-12T22:00", 4 * 12.84)),
    "notes-sheet-first": ("UTC", "load", "book", 24, ("2024-01-15T00:00", 100)),
    "spaces-in-date": ("UTC", "wind", "t", 24, ("2024-06-13T00:00", 1.0918)),
    "two-providers-zero-wins": ("UTC", "price", "AAA", 14, ("2024-01-15T00:00", 80.5)),
    "wide-turbines": ("UTC", "wind", "scada", 72, ("2024-06-13T00:00", 0.642)),
    "years-as-columns": (CHINA, "investment", "甲市", 10, ("2022-12-31T16:00", 200)),
}
WEATHER = {  # The first row's wind, for 2024-06-13T00:00Z, of each source.
    "cfgrib-valid-time": [{"wind_u_100m": 7.4}],
    "grid-points": [{"wind_u_100m": 8.1}, {"wind_u_100m": 12.1}],
    "openmeteo-csv": [{"wind_speed_100m": 8.11, "temperature_2m": 12}],
    "openmeteo-json": [{"wind_speed_100m": 8.11}],
    "openmeteo-knots": [{"wind_speed_100m": 8.08}],
    "openmeteo-previous-runs": [{"wind_speed_100m": 9.5}],
    "openmeteo-two-models": [{"wind_speed_100m": speed} for speed in (8.1, 8.8, 9.5)],
    "two-row-heights": [{"wind_speed_80m": 8.1, "wind_speed_10m": 5.7, "temperature_2m": 11.85}],
}


@pytest.fixture
def case(tmp_path):
    return lambda name, zone=None: drafted(
        tmp_path, files_of(name), zone or READINGS.get(name, ["UTC"])[0]
    )


@pytest.mark.parametrize("name", READINGS)
def test_readings(case, name):
    (_, kind, series, count, first), read = READINGS[name], case(name)
    assert read.series[series]["kind"] == kind
    assert (len(read.points(series)), read.points(series)[0]) == (count, first)


@pytest.mark.parametrize("name", WEATHER)
def test_weather(case, name):
    read = case(name)
    firsts = [m for m in read.weather if m["time"] == "2024-06-13T00:00:00Z"]
    assert [m["source"] for m in firsts] == read.only.get("drivers", ["scada"])
    for message, expected in zip(firsts, WEATHER[name], strict=True):
        assert {key: message["values"][key] for key in expected} == approx(expected, abs=0.005)


@pytest.mark.parametrize("config", sorted(CASES.glob("*/*.toml")), ids=lambda p: p.parent.name)
def test_a_mapping_written_by_hand_reads_the_same(case, config):
    by_hand, name = read_by(config), config.parent.name
    assert by_hand.letters == []
    if name in WEATHER:
        assert by_hand.weather[0]["values"] == approx({"wind_speed_100m": 8.11}, abs=0.005)
    else:
        assert by_hand.points()[: READINGS[name][3]] == case(name).points(READINGS[name][2])


@pytest.mark.parametrize("name", ["cfgrib-valid-time", "grid-points", "run-time-ignored"])
def test_a_run_keeps_its_own_time_and_is_not_known_at_once(case, name):
    rows = case(name).weather
    assert len({(m["source"], m["issued_at"], m["time"]) for m in rows}) == len(rows) == 24
    assert (rows[0]["issued_at"], rows[0]["available_at"]) == (
        "2024-06-12T00:00:00Z",
        "2024-06-12T06:00:00Z",
    )


def test_the_repeated_hour_follows_the_first(case):
    assert case("ercot-dst-suffix").points()[2] == ("2022-11-06T07:00", 1002)
    starts = [start for start, _ in case("hour-ending-autumn").points()]
    assert starts == list(pd.date_range(starts[0], periods=28, freq="h").strftime("%Y-%m-%dT%H:%M"))


@pytest.mark.parametrize(
    ("name", "parts", "capacity"), [("greenbyte-turbine-files", 2, 3.2), ("wide-turbines", 3, 4.8)]
)
def test_turbines_are_one_farm_and_their_sensors_are_no_weather(case, name, parts, capacity):
    read = case(name)
    assert (read.only["parts"], read.only["capacity_mw"], read.weather) == (parts, capacity, [])


def test_a_nacelles_wind_is_measured(case):
    assert case("greenbyte-turbine-files").messages[0]["wind_speed"] == 9.7


def test_cities_are_series(case):
    read = case("init-merges-cities")
    assert len(read.series) == 7
    assert read.points("甲市")[-1] == ("2024-11-30T16:00", 1_164_220)


def test_an_auction_has_its_quantities(case):
    first = case("init-monthly-auction").messages[0]
    assert (first["offered"], first["demanded"], first["cleared"]) == (60.5, 41.6, 41.9)


@pytest.mark.parametrize("name", ["plan.csv", "p3.csv"])
def test_a_yearly_panel_is_investment_with_its_indicators(tmp_path, name):
    read = drafted(tmp_path, [CASES / "init-yearly" / name], CHINA)
    kinds = {name: (table["kind"], table["resolution"]) for name, table in read.series.items()}
    assert kinds == dict.fromkeys(("甲市", "乙市"), ("investment", "1y"))
    assert read.points("甲市")[1] == ("2012-12-31T16:00", 107)
    assert list(read.weather[0]["values"].values()) == [1000, 200]


def test_an_imbalance_price_is_known_after_its_interval(case):
    read = case("imbalance-known-early", BERLIN)
    assert all(message["available_at"] > message["start"] for message in read.messages)
    assert read.asks("published")


def test_the_newest_cadence_is_the_resolution(tmp_path):
    times = pd.date_range("2025-09-01", "2025-09-30 23:00", freq="h")
    times = times.append(pd.date_range("2025-10-01", periods=96, freq="15min"))
    path = written(tmp_path, "long.csv", "Time,Price", *(f"{t}Z,{t.hour}" for t in times))
    assert drafted(tmp_path, [path]).only["resolution"] == "15min"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("many-fuels", ("kind", "load")),
        ("init-picks-wrong-load", ("power_mw", "TSD")),
        ("measured-wind", ("height", "Wind Speed")),
        ("openmeteo-previous-runs", ("left out", "previous_day1")),
        ("cumulative-meter", ("counter",)),
        ("two-providers-zero-wins", ("published",)),
        ("ercot-dst-suffix", ("units", "kW")),
    ],
)
def test_what_a_file_does_not_settle_is_asked_with_the_other_choices(case, name, words):
    assert case(name).asks(*words)


def test_a_solar_plant_keeps_its_forecast_radiation(case):
    read = case("solar-as-wind")
    assert (read.only["kind"], read.asks("kind")) == ("solar", False)
    assert 'shortwave_radiation = "nwp_globalirrad"' in read.text


def test_check_says_that_wind_which_follows_output_is_measured(case, tmp_path):
    case("measured-wind")
    said = CliRunner().invoke(app, ["check", str(tmp_path / "drafted.toml")]).stdout
    assert "measured" in said


def test_check_doubts_a_count_that_is_read_as_power(tmp_path):
    text = drafted(tmp_path, files_of("cumulative-meter")).text
    edited = text.replace("counter = true", "").replace("capacity_mw = 17", "capacity_mw = 5000")
    said = CliRunner().invoke(app, ["check", str(written(tmp_path, "a.toml", edited))]).stdout
    assert "counter = true" in said
