import json
from datetime import date, datetime, time

import pyarrow as pa
import pyarrow.parquet
import pytest
from openpyxl import Workbook

from tests.processes import ROOT
from winnow.config import load_settings
from winnow.schemas.errors import UserError

FARM = {"series": "farm", "columns": {"start": "t", "power_mw": "p"}}
WEATHER = {"source": "farm", "timezone": "UTC", "columns": {"time": "t"}, "issued": "D-1 05:00"}


def test_a_csv_with_the_messages_own_fields_needs_no_mapping(read):
    text = "series,start,power_mw,part,curtailed\npark,2021-06-01T12:00,4.5,T1,true\n"
    assert read(text, "generation")[0] == [
        {
            "series": "park",
            "start": "2021-06-01T10:00:00Z",
            "power_mw": 4.5,
            "part": "T1",
            "curtailed": True,
            "available_at": "2021-06-01T11:00:00Z",
        }
    ]


@pytest.mark.parametrize(
    ("unit", "cell", "mw"),
    [("W", 4e6, 4), ("kW", 4000, 4), ("GW", 0.004, 4), ("kWh", 1000, 4), (100, 0.25, 25)],
)
def test_power_comes_out_in_mw(points, unit, cell, mw):
    mapping = FARM | {"series": "town", "units": {"power_mw": unit}}
    assert points(f"t,p\n2021-06-01 00:00,{cell}\n", "load", **mapping)[0][1] == mw


@pytest.mark.parametrize(
    ("name", "unit", "cell", "value"),
    [
        ("wind_speed_100m", "km/h", 36, 10),
        ("wind_speed_100m", "knots", 3600, 1852),
        ("temperature_2m", "K", 293.15, 20),
        ("temperature_2m", "°F", 212, 100),
        ("surface_pressure", "Pa", 101325, 1013.25),
    ],
)
def test_weather_comes_out_in_its_own_units(read, name, unit, cell, value):
    mapping = WEATHER | {"values": {name: "x"}, "units": {name: unit}}
    (message,), _ = read(f"t,x\n2021-06-02 12:00,{cell}\n", "weather", **mapping)
    assert message["values"] == {name: value}


@pytest.mark.parametrize(
    ("cell", "settings"),
    [
        ("1623589200", {"time_format": "epoch_s"}),
        ("1623589200000", {"time_format": "epoch_ms"}),
        ("44360.5416666667", {"time_format": "excel"}),
        ("13h 13+06+21", {"time_format": "%Hh %d+%m+%y"}),
        ("2021061313", {}),
        ("20210613 13:00", {}),
        ("6/13/2021 1:00 PM", {}),
        ("13-Jun-21 13:00", {}),
        ("2021年6月13日 13:00", {}),
        ("2021-06-13T21:00:00.000+0800", {}),
        ("2021/6/13 21:00", {"timezone": "Asia/Shanghai"}),
        ("2021-06-13 14:00", {"stamp": "end"}),
    ],
)
def test_spellings_of_one_instant(points, cell, settings):
    assert points(f"t,p\n{cell},1\n", "generation", **FARM, **settings) == [("2021-06-13T13:00", 1)]


def test_end_stamps_of_ten_minute_rows_move_by_ten_minutes(points):
    text = "t,p\n2021-06-01 23:50,1\n2021-06-01 24:00,2\n"
    expected = [("2021-06-01T23:40", 1), ("2021-06-01T23:50", 2)]
    assert points(text, "generation", **FARM, stamp="end") == expected


@pytest.mark.parametrize(
    ("first", "last", "stamp"),
    [
        ("1", "48", "start"),
        ("1", "48", "end"),
        ("0:30", "24:00:00", "end"),
        ("0:00", "23:30", "start"),
    ],
)
def test_a_date_with_a_time_or_a_slot(points, first, last, stamp):
    text = f"day,at,price\n2021/6/1,{first},5\n2021/6/1,{last},-6\n"
    found = points(text, "market", series="spot", columns={"start": ["day", "at"]}, stamp=stamp)
    assert found == [("2021-06-01T00:00", 5), ("2021-06-01T23:30", -6)]


def test_the_whole_column_settles_the_order_of_a_date(points):
    text = "t,p\n" + "2/1/2021 00:00,1\n" * 500
    assert points(text + "13/1/2021 0:00,1", "generation", **FARM)[0][0] == "2021-01-02T00:00"
    assert points(text + "1/13/2021 0:00,1", "generation", **FARM)[0][0] == "2021-02-01T00:00"
    assert points(text, "generation", **FARM, date_order="mdy")[0][0] == "2021-02-01T00:00"
    with pytest.raises(UserError, match=r"data.csv, line 2: .*2/1/2021.*date_order"):
        points(text, "generation", **FARM)


def test_a_workbook_with_a_row_a_day_gives_a_reading_a_cell(points, tmp_path):
    book = Workbook()
    book.active.append(["About this workbook"])
    sheet = book.create_sheet("load")
    sheet.append(["Load in MW"])
    sheet.append(["day", *(time(n // 4, n % 4 * 15) for n in range(96)), "peak"])
    sheet.append([date(2021, 6, 1), *range(96), 95])
    sheet.append([date(2021, 6, 2), None, *range(101, 196), 195])
    book.save(tmp_path / "a.xlsx")
    found = points(None, "load", "a.xlsx", series="town", columns={"start": "day"})
    assert len(found) == 191
    assert found[95:97] == [("2021-06-01T23:45", 95), ("2021-06-02T00:15", 101)]


def test_parquet_with_a_nested_field(points, tmp_path):
    table = pa.table({"t": [datetime.fromisoformat("2021-06-01T08:00+08:00")], "m": [{"p": 2.5}]})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    mapping = {"series": "farm", "columns": {"start": "t", "power_mw": "m.p"}}
    assert points(None, "generation", "a.parquet", **mapping) == [("2021-06-01T00:00", 2.5)]


def test_one_column_a_series_or_a_part(read):
    text = "start,a,b\n2021-06-01T00:00Z,1,2\n2021-06-01T01:00Z,,4\n"
    messages, _ = read(text, "load", series_columns={"town": "a", "city": "b"})
    assert [(m["series"], m["power_mw"]) for m in messages] == [
        ("town", 1),
        ("city", 2),
        ("city", 4),
    ]
    messages, _ = read(text, "generation", series="park", part_columns={"T1": "a", "T2": "b"})
    assert [(m["part"], m["power_mw"]) for m in messages] == [("T1", 1), ("T2", 2), ("T2", 4)]


def test_january_and_february_share_a_total_that_is_known_with_februarys(read):
    text = "month,total\n2021.10,400\n2021.2,59\n2021.3,90\n2021.9,350\n"
    columns, units = {"start": "month", "energy_mwh": "total"}, {"energy_mwh": "10 MWh"}
    messages, _ = read(
        text, "consumption", series="region", columns=columns, units=units, year_to_date=True
    )
    assert [(m["start"][:7], round(m["energy_mwh"]), m["available_at"][:10]) for m in messages] == [
        ("2021-01", 310, "2021-03-21"),
        ("2021-02", 280, "2021-03-21"),
        ("2021-03", 310, "2021-04-21"),
        ("2021-10", 500, "2021-11-21"),
    ]


def test_a_header_of_several_rows_with_year_and_month_columns(points):
    text = ",,,HOMES,,TOTAL,\nYear,Month,State,Sales,Price,Sales,Price\n"
    text += "2021,4,GA,1,2,3,4\n2021,4,FL,5,6,7,8\n"
    mapping = {"series": "region", "where": {"State": "FL"}}
    columns = {"start": ["Year", "Month"], "energy_mwh": "TOTAL / Sales"}
    assert points(text, "consumption", **mapping, columns=columns) == [("2021-04-01T00:00", 7)]
    with pytest.raises(UserError, match="several columns are called 'Sales'"):
        points(text, "consumption", **mapping, columns=columns | {"energy_mwh": "Sales"})


def test_weather_is_known_a_delay_after_its_issue(read):
    (by_rule,), _ = read("t,x\n2021-06-02 12:00,1\n", "weather", **WEATHER, delay="6h")
    columns = {"issued_at": "run", "horizon": "h"}
    (by_horizon,), _ = read(
        "run,h,x\n2021-06-01T05:00Z,31,1\n", "weather", source="farm", columns=columns, delay="6h"
    )
    assert by_rule == by_horizon
    assert by_rule["issued_at"] == "2021-06-01T05:00:00Z"
    assert by_rule["available_at"] == "2021-06-01T11:00:00Z"


def test_a_maintenance_plan(read):
    text = "from,to,kw\n2021-06-01 08:00,2021-06-02 08:00,50000\n"
    columns = {"start": "from", "end": "to", "available_mw": "kw"}
    mapping = {"series": "park", "reason": "maintenance", "units": {"available_mw": "kW"}}
    (message,), _ = read(text, "availability", columns=columns, **mapping)
    assert (message["end"], message["available_mw"]) == ("2021-06-02T06:00:00Z", 50)


def test_a_blank_is_a_gap_and_a_bad_row_is_one_dead_letter(read):
    rows = ["1", "", "x", "2", "3,4", "5000", "3", "4"]
    text = "t,p\n" + "".join(f"2021-06-01 0{n}:00,{cell}\n" for n, cell in enumerate(rows))
    messages, letters = read(text, "generation", **FARM)
    assert [message["power_mw"] for message in messages] == [1, 2, 3, 4]
    assert [letter.where for letter in letters] == [f"data.csv, line {n}" for n in (4, 6, 7)]
    assert letters[0].raw == "2021-06-01 02:00,x"
    mapped = {"series": "farm", "start": "2021-06-01T05:00:00Z", "power_mw": 5000}
    assert json.loads(letters[2].raw) == mapped


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"columns": {"start": "t", "power": "p"}}, "Did you mean 'power_mw'"),
        ({"columns": {"start": "t", "power_mw": "pp"}}, "data.csv: there is no column 'pp'"),
        ({"units": {"power_mw": "km/h"}}, "Use one of: W, kW"),
        ({"series": "fram"}, "Did you mean 'farm'"),
        ({"issued": "D-1 05:00"}, "does not apply"),
        ({}, 'data.csv, line 2: 37182 MW .* units = { power_mw = "kW" }'),
    ],
)
def test_a_mistake_names_its_cure(read, change, message):
    with pytest.raises(UserError, match=message):
        read("t,p\n2021-06-01 00:00,37182\n", "generation", **FARM | change)


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("examples/*/winnow.toml")), ids=lambda p: p.parent.name
)
def test_the_examples_are_valid_settings(path):
    assert load_settings(path).series
