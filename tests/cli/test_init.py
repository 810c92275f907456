import json
import tomllib

import pandas as pd
import pytest
from typer.testing import CliRunner

from tests import sites
from winnow.cli import app
from winnow.config import load_settings
from winnow.feeds.files import read_files
from winnow.feeds.messages import as_message
from winnow.schemas.errors import UserError

QUARTERS = pd.date_range("2024-03-01", periods=192, freq="15min")
DAYS = ("2024/3/1", "2024/3/2")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def init(*arguments):
    return CliRunner().invoke(app, ["init", *arguments], catch_exceptions=False).stdout


def drafted(folder, files, *options, encoding="utf-8"):
    """The series that init drafts for these files, and the messages that its settings read."""
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines), encoding=encoding)
    init(*files, *options)
    config = folder / "winnow.toml"
    messages = [as_message(fact) for fact in read_files(load_settings(config))]
    return tomllib.loads(config.read_text(encoding="utf-8"))["series"], messages


def test_the_template_loads_and_is_replaced_only_on_request(folder):
    assert "capacity_mw" in init()
    assert load_settings(folder / "winnow.toml").series["my_farm"].kind == "wind"
    with pytest.raises(UserError, match="--force"):
        init("--timezone", "Asia/Tokyo")
    assert "Asia/Tokyo" not in (folder / "winnow.toml").read_text()
    init("--timezone", "Asia/Tokyo", "--force")
    assert load_settings(folder / "winnow.toml").series["my_farm"].timezone == "Asia/Tokyo"


def test_a_chinese_scada_export_gives_output_and_only_forecast_weather(folder):
    header = "时间,实际功率,预测功率,70m风速,实测风速,温度,气压"
    rows = [f"{t},{n * 250},9,7.5,8,283.15,101300" for n, t in enumerate(QUARTERS)]
    series, messages = drafted(folder, {"北山.csv": [header, *rows]}, encoding="gbk")
    expected = {"kind": "wind", "timezone": "Asia/Shanghai", "resolution": "15min"}
    assert series == {"北山": expected | {"capacity_mw": 48, "intraday_hours": 0}}
    assert (messages[1]["start"], messages[1]["power_mw"]) == ("2024-02-29T16:15:00Z", 0.25)
    assert messages[-1]["values"] == pytest.approx(
        {"预测功率": 9, "wind_speed_70m": 7.5, "temperature_2m": 10, "surface_pressure": 1013}
    )
    lines = (folder / "winnow.toml").read_text(encoding="utf-8").splitlines()
    assert all("CONFIRM" in line for line in lines if line.startswith(("timezone", "capacity")))


def test_japanese_prices_by_slot_in_two_files_are_one_series(folder):
    header = "受渡日,時刻コード,システムプライス(円/kWh)"
    files = {
        f"spot{n}.csv": [header, *(f"{day},{slot},{slot / 2}" for slot in range(1, 49))]
        for n, day in enumerate(DAYS)
    }
    series, messages = drafted(folder, files, encoding="cp932")
    expected = {"kind": "price", "timezone": "Asia/Tokyo", "resolution": "30min", "unit": "円/kWh"}
    assert series == {"spot0": expected | {"published": "D-1 10:30"}}
    assert (messages[-1]["start"], messages[-1]["price"]) == ("2024-03-02T14:30:00Z", 24)


def test_stamps_that_run_to_24_00_end_their_interval(folder):
    rows = [f"{day};{hour}:00;500,5" for day in DAYS for hour in range(1, 25)]
    series, messages = drafted(folder, {"town.csv": ["Date;Time;Demand (MW)", *rows]})
    assert (series["town"]["kind"], series["town"]["resolution"]) == ("load", "1h")
    assert (messages[0]["start"], messages[0]["power_mw"]) == ("2024-03-01T00:00:00Z", 500.5)


def test_a_row_a_day_is_96_readings(folder):
    header = ",".join(["YMD", *QUARTERS[:96].strftime("T%H%M")])
    rows = [",".join([day, *map(str, range(96))]) for day in ("20240301", "20240302")]
    _, messages = drafted(folder, {"area.csv": [header, *rows]})
    assert (messages[-1]["start"], messages[-1]["power_mw"]) == ("2024-03-02T23:45:00Z", 95)


def test_turbines_in_nested_json_with_epoch_times_are_parts(folder):
    items = [
        {"ts": int(time.timestamp()) * 1000, "turbine": {"id": name}, "power": 2000}
        for time in QUARTERS
        for name in "ABC"
    ]
    series, messages = drafted(folder, {"farm.jsonl": map(json.dumps, items)})
    assert (series["farm"]["parts"], series["farm"]["capacity_mw"]) == (3, 6)
    assert (messages[0]["part"], messages[0]["power_mw"]) == ("A", 2)


def test_winnows_own_messages_keep_their_meaning(folder):
    feeds = sites.wind_farm(sites.hours("2021-01-01", 2))
    files = {f"{topic}.jsonl": map(json.dumps, rows) for topic, rows in feeds.items()}
    series, messages = drafted(folder, files)
    assert list(series) == ["farm"]
    assert messages[-1]["values"] == feeds["weather"][-1]["values"]
    assert messages[-1]["issued_at"] == "2021-01-01T06:00:00Z"


def test_year_to_date_totals_are_recognised(folder):
    rows = [f"{year}-{month:02},{month * 7}" for year in (2022, 2023) for month in range(1, 13)]
    _, messages = drafted(folder, {"region.csv": ["月份,用电量(万千瓦时)", *rows]})
    assert [message["energy_mwh"] for message in messages] == [70] * 24


def test_dates_that_do_not_show_their_order_are_marked(folder):
    rows = [f"2/1/2021 {hour}:00,{hour}" for hour in range(24)]
    drafted(folder, {"a.csv": ["time,price", *rows]})
    assert 'date_order = "dmy"                # CONFIRM' in (folder / "winnow.toml").read_text()


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ([], [], "is empty"),
        (["name,power", "a,1", "b,2"], [], "no column of times"),
        (["time,wind speed", "2024-03-01 00:00,5", "2024-03-01 01:00,6"], [], "only weather"),
        (["date,load", "2024-03-01,5", "2024-03-02,6"], [], "neither an hour or less"),
        ([], ["--timezone", "Asia/Tokio"], "Did you mean 'Asia/Tokyo'"),
    ],
)
def test_what_cannot_be_drafted_says_why_and_writes_nothing(folder, lines, options, message):
    with pytest.raises(UserError, match=message):
        drafted(folder, {"a.csv": lines}, *options)
    assert not (folder / "winnow.toml").exists()
