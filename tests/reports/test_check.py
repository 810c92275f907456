import pandas as pd
import pytest
from typer.testing import CliRunner

from tests import sites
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
