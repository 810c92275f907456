import pandas as pd
import pytest
from typer.testing import CliRunner

from tests import sites
from tests.guard import places
from winnow.cli import app

TIMES = sites.hours("2021-01-01", 20)


def check(folder, feeds, series=None):
    config = sites.write_site(folder, series or {"farm": sites.FARM}, feeds)
    return CliRunner().invoke(app, ["check", str(config)], catch_exceptions=False).stdout


def shifted(messages, field, hours):
    delay = hours * sites.HOUR
    return [m | {field: (pd.Timestamp(m[field]) + delay).isoformat()} for m in messages]


def test_a_clean_site_raises_no_doubt(tmp_path):
    feeds = sites.wind_farm(TIMES) | sites.town(TIMES)
    speeds = pd.Series([row["values"]["wind_speed_100m"] for row in feeds["weather"]])
    # A real forecast has the wind's course, but not each hour's gusts.
    for row, speed in zip(feeds["weather"], speeds.rolling(9, 1, center=True).mean(), strict=True):
        row["values"]["wind_speed_100m"] = speed
    said = check(tmp_path, feeds, {"farm": sites.FARM, "town": sites.TOWN})
    assert "480 readings, 2021-01-01 00:00 to 2021-01-20 23:00, every 1 h" in said
    assert "Values: wind_direction_100m, wind_speed_100m" in said
    assert not [word for word in ("Check:", "Flagged", "Refused") if word in said]


def test_gaps_duplicates_refusals_and_a_stuck_run_are_counted(tmp_path):
    feeds = sites.wind_farm(TIMES)
    rows = feeds["generation"]
    rows[240:252] = [row | {"power_mw": 41.5} for row in rows[240:252]]
    del rows[24:29]
    rows += [rows[0], rows[1] | {"power_mw": 3}, rows[2] | {"series": "barn"}]
    rows += [rows[3] | {"power_mw": "a"}, rows[4] | {"power_mw": "b"}]
    said = check(tmp_path, feeds)
    assert "Gaps: 1, with 5 missing; the longest is 5 h after 2021-01-01 23:00" in said
    assert "Duplicates: 2, of which 1 with another value" in said
    assert "Refused: 2 like generation.jsonl, line 479: power_mw" in said
    assert "line 478: the settings have no series 'barn'" in said.split("Other lines")[1]
    assert "12 readings stuck at one value" in said
    assert "from 2021-01-11 00:00 to 2021-01-11 11:00" in said


@pytest.mark.parametrize(
    ("name", "value", "unit"),
    [
        ("wind_speed_10m", 27, "km/h"),
        ("temperature_2m", 281, "K"),
        ("surface_pressure", 99e3, "Pa"),
    ],
)
def test_weather_in_another_unit_is_named_with_its_setting(tmp_path, name, value, unit):
    feeds = sites.wind_farm(TIMES[:48])
    for row in feeds["weather"]:
        row["values"][name] = value
    assert f'units = {{ {name} = "{unit}" }}' in check(tmp_path, feeds)


def test_a_capacity_in_kw_is_noticed(tmp_path):
    said = check(tmp_path, sites.wind_farm(TIMES), {"farm": sites.FARM | {"capacity_mw": 100_000}})
    assert "never above 0.10% of capacity" in said


def test_a_wrong_clock_is_noticed_in_wind_and_in_load(tmp_path):
    feeds = sites.wind_farm(TIMES) | sites.town(TIMES)
    feeds |= {topic: shifted(feeds[topic], "start", 8) for topic in ("generation", "load")}
    said = check(tmp_path, feeds, {"farm": sites.FARM, "town": sites.TOWN})
    assert "follows the wind of 8 h earlier best" in said
    assert "Load is lowest at 08:00" in said


def test_weather_issued_after_the_gate_is_noticed(tmp_path):
    feeds = sites.wind_farm(TIMES)
    feeds["weather"] = shifted(feeds["weather"], "issued_at", 6)
    assert "of the readings the weather came after the gate" in check(tmp_path, feeds)


def test_series_without_readings_and_monthly_ones_are_described(tmp_path):
    feeds = {"consumption": sites.region("2020-01-01", "2021-12-01")}
    farm, region = check(tmp_path, feeds, {"farm": sites.FARM, "region": sites.REGION}).split(
        "region ("
    )
    assert "No file has readings of it" in farm
    assert "Gaps: none" in region
    assert "Usable: 24 intervals" in region


def test_measured_wind_is_said_to_flatter_by_check_replay_and_the_report(tmp_path):
    said = check(tmp_path, sites.wind_farm(TIMES))
    span = ["--from", "2021-01-19", "--out", str(tmp_path / "out")]
    replayed = CliRunner().invoke(app, ["replay", str(tmp_path / "winnow.toml"), *span]).stdout
    for text in (said, replayed, (tmp_path / "out/report.html").read_text()):
        assert "Output follows wind_speed_100m from hour to hour more closely" in text


def test_an_implausible_input_and_a_change_of_level_are_dated(tmp_path):
    feeds = places.spoil(places.town(), 20, 22, "temperature_2m", lambda x: 0 * x)
    for reading in feeds["load"][places.hours_of(50, 75)]:
        reading["power_mw"] *= 2
    said = check(tmp_path, feeds, {"town": sites.TOWN})
    assert "temperature_2m stopped changing. Set aside: 48 values, the first at 2021-01-21" in said
    assert "Check: 1 change of level, the last at 2021-02-20 00:00, to 199% of" in said


def test_placeholder_zeros_and_unknown_make_up_days_are_doubted(tmp_path):
    feeds = sites.spot_market(sites.hours("2060-06-28", 3))
    for result in feeds["market"][48:]:
        result["price"] = 0
    said = check(tmp_path, feeds, {"spot": sites.MARKET | {"calendar": "CN"}})
    assert "Check: All prices of 2060-06-30 are 0" in said
    assert "Check: The calendar has no make-up workdays for 2060" in said
