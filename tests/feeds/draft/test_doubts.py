"""Files that invite a silent mistake."""

import pandas as pd
import pytest

from tests.feeds.draft.drafting import drafted, written
from winnow.feeds.draft import sample
from winnow.schemas.errors import UserError

HOURS = pd.date_range("2024-06-13", periods=96, freq="h")


def varied(time):
    return 10 + (time.day * 24 + time.hour) * 7 % 13


def hourly(folder, name, header, *rows, hours=HOURS):
    """Each of `rows` is the rest of a line, with {} for a figure."""
    lines = (f"{time},{row.format(varied(time))}" for row in rows for time in hours)
    return written(folder, name, header, *lines)


def prices(folder, name, year):
    return hourly(folder, name, "time,price", "{}", hours=[t.replace(year=year) for t in HOURS])


def test_files_continue_one_series_only_where_their_names_agree(tmp_path):
    names = {"east_2023": 2023, "west_2022": 2022, "west_2023": 2023, "west_2024": 2024}
    read = drafted(tmp_path, [prices(tmp_path, f"{n}.csv", year) for n, year in names.items()])
    assert [feed["series"] for feed in read.feeds] == ["east_2023", *["west_2022"] * 3]
    assert read.asks("if this continues east_2023")


@pytest.mark.parametrize(("header", "names"), [("asset", "ABC"), ("bus", (101, 102, 103))])
def test_a_file_that_is_sorted_by_its_series_and_larger_than_its_sample(
    tmp_path, monkeypatch, header, names
):
    monkeypatch.setattr(sample, "_CELLS_AT_EACH_END", 120)
    path = hourly(tmp_path, "a.csv", f"time,{header},load_mw", *(f"{n},{{}}" for n in names))
    assert list(drafted(tmp_path, [path]).series) == list(map(str, names))


def test_three_intervals_are_enough_to_show_several_zones(tmp_path):
    quarters = pd.date_range("2024-06-13", periods=3, freq="15min")
    path = hourly(tmp_path, "a.csv", "Time Stamp,Name,LBMP", "A,1", "B,2", hours=quarters)
    assert list(drafted(tmp_path, [path]).series) == ["A", "B"]


def test_a_total_is_no_turbine(tmp_path):
    path = hourly(tmp_path, "a.csv", "time,turbine,power_kw", "T1,{}", "T2,{}", "Total,99")
    read = drafted(tmp_path, [path])
    assert (read.only["parts"], len(read.messages), read.asks("Total")) == (2, 192, True)


def test_a_markets_solar_units_are_left_out_unless_they_are_all_that_it_has(tmp_path):
    def unit(name, dark):
        return [f"{t},{name},{varied(t) * (not dark or 7 < t.hour < 18)}" for t in HOURS]

    header = "SETTLEMENTDATE,DUID,SCADAVALUE"
    both = written(tmp_path, "a.csv", header, *unit("WF1", False), *unit("SF1", True))
    read = drafted(tmp_path, [both])
    assert (list(read.series), read.asks("left out", "SF1")) == (["WF1"], True)
    alone = drafted(tmp_path, [written(tmp_path, "a.csv", header, *unit("SF1", True))])
    assert alone.only["kind"] == "solar"


@pytest.mark.parametrize(
    ("header", "first", "is_asked"),
    [
        ("HourUTC", "2024-06-13T00:00", False),
        ("time (UTC+05:30)", "2024-06-12T18:30", False),
        ("time (UTC-3)", "2024-06-13T03:00", False),
        ("time (CET)", "2024-06-12T22:00", True),
    ],
)
def test_a_zone_in_the_header_outranks_the_series(tmp_path, header, first, is_asked):
    read = drafted(tmp_path, [hourly(tmp_path, "a.csv", f"{header},price", "{}")], "Europe/London")
    assert (read.points()[0][0], read.asks("timezone")) == (first, is_asked)


@pytest.mark.parametrize(
    ("header", "mwh"),
    [("用电量(百万千瓦时)", 5000), ("sales (million kWh)", 5000), ("sales, thousand kWh", 5)],
)
def test_a_unit_keeps_its_multiple(tmp_path, header, mwh):
    path = written(tmp_path, "a.csv", f'month,"{header}"', "2024-01,5", "2024-02,4")
    assert drafted(tmp_path, [path]).points()[0][1] == mwh


def test_years_may_have_footnotes_and_one_may_be_missing(tmp_path):
    path = written(tmp_path, "a.csv", "city,2019,2020,2022*,2023p", "A,1,2,3,4", "B,5,6,7,8")
    assert drafted(tmp_path, [path]).points("B")[2:] == [
        ("2022-01-01T00:00", 7),
        ("2023-01-01T00:00", 8),
    ]


def test_bills_from_the_middle_of_a_month_are_no_months(tmp_path):
    path = written(tmp_path, "a.csv", "start,kWh", "2024-01-22,5", "2024-02-21,4", "2024-03-22,4")
    with pytest.raises(UserError, match="calendar months"):
        drafted(tmp_path, [path])


def test_a_masts_columns_are_read_or_named(tmp_path):
    header = "Timestamp,Spd80mN,Spd80mNStd,Dir78mS,Temperature (degF),Gear oil temp,BattV"
    mast = hourly(tmp_path, "mast.csv", header, "8,{0},200,50,{0},{0}")
    read = drafted(tmp_path, [hourly(tmp_path, "a.csv", "time,power", "{}"), mast])
    expected = {"wind_speed_80m": 8, "wind_direction_78m": 200, "temperature_2m": 10}
    assert read.weather[0]["values"] == expected
    assert read.asks("left out", "Spd80mNStd", "Gear oil temp", "BattV")


def test_weather_goes_to_the_farm_that_it_names_and_replaces_no_other(tmp_path):
    farms = [hourly(tmp_path, f"{name}.csv", "time,power", "{}") for name in ("alpha", "beta")]
    names = "beta_icon.csv", "beta_gfs.csv"
    runs = [hourly(tmp_path, name, "time,wind_speed_100m", "{}") for name in names]
    series = drafted(tmp_path, [*farms, *runs]).series
    assert [table.get("drivers") for table in series.values()] == [None, ["beta", "beta.beta_gfs"]]


def test_many_names_share_one_table_and_its_weather(tmp_path):
    files = [
        hourly(
            tmp_path, f"{kind}.csv", f"time,node,{kind}", *(f"{kind}{n},{{}}" for n in range(31))
        )
        for kind in ("price", "load")
    ]
    read = drafted(tmp_path, [*files, hourly(tmp_path, "w.csv", "time,temperature", "{}")])
    assert (len(read.series), read.series["*"]["drivers"]) == (32, ["weather"])
    assert len(read.points("price30")) == len(read.points("load30")) == 96


def test_a_report_whose_date_is_only_in_its_title_says_so(tmp_path):
    path = written(tmp_path, "a.csv", "04/11/2024,Daily report", "", "Hour,Wind", "1,5", "2,6")
    with pytest.raises(UserError, match="04/11/2024, only in its title"):
        drafted(tmp_path, [path])


def test_rows_that_nothing_tells_apart_are_asked_about(tmp_path):
    assert drafted(tmp_path, [hourly(tmp_path, "a.csv", "time,price", "{}", "{}.5")]).asks("repeat")
    assert not drafted(tmp_path, [hourly(tmp_path, "a.csv", "time,price", "{}")]).asks("repeat")


def test_another_column_settles_the_decimal_mark(tmp_path):
    rows = "Time;Power (kW);Pitch", "2024-06-13 00:00;1.210;8,1", "2024-06-13 01:00;949;9,2"
    assert drafted(tmp_path, [written(tmp_path, "a.csv", *rows)]).points()[0][1] == 1.21
