"""A sample of each known format, with invented values, over a clock change where it has them."""

import json
import tomllib
from importlib.resources import files
from itertools import pairwise

import pandas as pd
import pytest

from tests.feeds.draft.drafting import drafted, written
from winnow.schemas.errors import UserError


def spans(zone, day, step):
    """The number, local start and local end of each interval of a day."""
    first, end = pd.date_range(day, periods=2)
    edges = pd.date_range(first.tz_localize(zone), end.tz_localize(zone), freq=step)
    return [(n, *pair) for n, pair in enumerate(pairwise(edges), 1)]


def quoted(*cells):
    return ",".join(f'"{cell}"' for cell in cells)


def figure(number):
    return 1000 + number * 37 % 101


def entsoe_2025(time):
    return f"{time:%d/%m/%Y %H:%M:%S}" + f" ({time:%Z})" * (time.hour == 2)


def clock_hour(start):
    """ERCOT numbers an hour by the clock, so it has two of number 2 in autumn."""
    return start.hour + 1


def us(time):
    return f"{time.month}/{time.day}/{time.year} {time:%-I:%M:%S %p}"


CET, UK, TEXAS, EAST = "Europe/Berlin", "Europe/London", "America/Chicago", "America/New_York"
OLD = "%d.%m.%Y %H:%M"
# By name: the zone, step, kind, series, header, and a row from (number, start, end, figure).
FORMATS = {
    "ENTSO-E prices, 2025 layout": (
        CET, "15min", "price", "Sequence 1",
        quoted("MTU (CET/CEST)", "Area", "Sequence", "Day-ahead Price (EUR/MWh)",
               "Intraday Period (CET/CEST)", "Intraday Price (EUR/MWh)"),
        lambda n, a, b, v: "\n".join(
            quoted(f"{entsoe_2025(a)} - {entsoe_2025(b)}", "BZN|XX", f"Sequence {s}", s * v, "", "")
            for s in (1, 2)),
    ),
    "ENTSO-E prices, old layout": (
        CET, "1h", "price", "a",
        quoted("MTU (CET/CEST)", "Day-ahead Price [EUR/MWh]", "Currency", "BZN|XX"),
        lambda n, a, b, v: quoted(f"{a:{OLD}} - {b:{OLD}}", v, "EUR"),
    ),
    "ENTSO-E load, 2025 layout": (
        CET, "15min", "load", "a",
        quoted("MTU (UTC)", "Area", "Actual Total Load (MW)", "Day-ahead Total Load Forecast (MW)"),
        lambda n, a, b, v: quoted(
            f"{a.tz_convert('UTC'):%d/%m/%Y %H:%M} - {b.tz_convert('UTC'):%d/%m/%Y %H:%M}",
            "BZN|XX", v, 7),
    ),
    "ENTSO-E load, old layout": (
        CET, "15min", "load", "a",
        quoted("Time (CET/CEST)", "Day-ahead Total Load Forecast [MW] - BZN|XX",
               "Actual Total Load [MW] - BZN|XX"),
        lambda n, a, b, v: quoted(f"{a:{OLD}} - {b:{OLD}}", 7, v),
    ),
    "ENTSO-E generation, 2025 layout": (
        CET, "15min", "wind", "Wind Onshore",
        quoted("MTU (CET/CEST)", "Area", "Production Type", "Generation (MW)"),
        lambda n, a, b, v: "\n".join(
            quoted(f"{entsoe_2025(a)} - {entsoe_2025(b)}", "BZN|XX", *pair)
            for pair in [("Fossil Gas", 5), ("Solar", 6), ("Wind Offshore", "n/e"),
                         ("Wind Onshore", v)]),
    ),
    "ENTSO-E generation, old layout": (
        CET, "1h", "wind", "a",
        quoted("Area", "MTU", "Solar  - Actual Aggregated [MW]",
               "Wind Onshore  - Actual Aggregated [MW]"),
        lambda n, a, b, v: quoted("BZN|XX", f"{a:{OLD}} - {b:{OLD}} (CET/CEST)", 5, v),
    ),
    "Elexon generation by unit (B1610)": (
        UK, "30min", "wind", "T_A-1",
        "dataset,psrType,bmUnit,settlementDate,settlementPeriod,halfHourEndTime,quantity",
        lambda n, a, b, v: "\n".join(
            f"B1610,Generation,{unit},{a:%F},{n},{b.tz_convert('UTC'):%FT%T},{v / 2}"
            for unit in ("T_A-1", "T_A-2")),
    ),
    "Elexon system prices": (
        UK, "30min", "price", "a",
        "settlementDate,settlementPeriod,createdDateTime,systemSellPrice,systemBuyPrice",
        lambda n, a, b, v: f"{a:%F},{n},{b.tz_convert('UTC'):%FT%T}Z,{v},{v}",
    ),
    "Elexon market index prices": (
        UK, "30min", "price", "AAA",
        "StartTime,DataProvider,SettlementDate,SettlementPeriod,Price,Volume",
        lambda n, a, b, v: "\n".join(
            f"{a.tz_convert('UTC'):%FT%T}Z,{name},{a:%F},{n},{price},9"
            for name, price in (("AAA", v), ("BBB", 0))),
    ),
    "Elexon generation by fuel": (
        UK, "30min", "wind", "WIND",
        "Dataset,PublishTime,StartTime,SettlementDate,SettlementPeriod,FuelType,Generation",
        lambda n, a, b, v: "\n".join(
            f"FUELHH,{b.isoformat()},{a.tz_convert('UTC'):%FT%T}Z,{a:%F},{n},{fuel},{mw}"
            for fuel, mw in (("CCGT", 9), ("INTFR", -3), ("NUCLEAR", 4), ("WIND", v))),
    ),
    "NESO historic demand": (
        UK, "30min", "load", "a",
        "SETTLEMENT_DATE,SETTLEMENT_PERIOD,ND,TSD,EMBEDDED_WIND_GENERATION",
        lambda n, a, b, v: f"{a:%d-%b-%Y},{n},{v},7,8".upper(),
    ),
    "SMARD prices": (
        CET, "1h", "price", "a",
        "Datum von;Datum bis;Belgien [€/MWh] Originalauflösungen;"
        "Deutschland/Luxemburg [€/MWh] Originalauflösungen",
        lambda n, a, b, v: f"{a:{OLD}};{b:{OLD}};-;{v},00",
    ),
    "SMARD, in German": (
        CET, "15min", "load", "a",
        "Datum;Anfang;Ende;Gesamt (Netzlast) [MWh] Originalauflösungen;"
        "Residuallast [MWh] Originalauflösungen",
        lambda n, a, b, v: f"{a:%d.%m.%Y};{a:%H:%M};{b:%H:%M};{v // 4},{v % 4 * 25:02};1.234",
    ),
    "SMARD, in English": (
        CET, "1h", "wind", "a",
        "Start date;End date;Biomass [MWh] Calculated resolutions;"
        "Wind onshore [MWh] Calculated resolutions;Photovoltaics [MWh] Calculated resolutions",
        lambda n, a, b, v: f"{a:%b %-d, %Y %-I:%M %p};{b:%b %-d, %Y %-I:%M %p};5;{v:,.2f};6",
    ),
    "Elia wind": (
        CET, "15min", "wind", "north_elia",
        "Datetime;Resolution code;Offshore/onshore;Region;Grid connection type;"
        "Measured & Upscaled;Most recent forecast;Day Ahead 11AM forecast;Load factor",
        lambda n, a, b, v: "\n".join(
            f"{a.isoformat()};PT15M;{names};{v + m};5;6;0.2"
            for m, names in enumerate(["Onshore;North;Elia", "Onshore;North;Dso",
                                       "Onshore;South;Elia", "Offshore;Federal;Elia"])),
    ),
    "Elia load": (
        CET, "15min", "load", "a",
        "Datetime;Resolution code;Total Load;Most recent forecast;Day-ahead 6PM forecast",
        lambda n, a, b, v: f"{a.isoformat()};PT15M;{v};5;6",
    ),
    "AEMO unit output": (
        "Australia/Brisbane", "5min", "wind", "a",
        "C,X,Y\nI,DISPATCH,UNIT_SCADA,1,SETTLEMENTDATE,DUID,SCADAVALUE",
        lambda n, a, b, v: f'D,DISPATCH,UNIT_SCADA,1,"{b:%Y/%m/%d %T}",AAWF1,{v}',
    ),
    "AEMO prices": (
        "Australia/Brisbane", "5min", "price", "a",
        "REGION,SETTLEMENTDATE,TOTALDEMAND,RRP,PERIODTYPE",
        lambda n, a, b, v: f"VIC1,{b:%Y/%m/%d %T},5000,{v},TRADE",
    ),
    "ERCOT real-time prices": (
        TEXAS, "15min", "price", "HB_A",
        "Delivery Date,Delivery Hour,Delivery Interval,Repeated Hour Flag,"
        "Settlement Point Name,Settlement Point Type,Settlement Point Price",
        lambda n, a, b, v: "\n".join(
            f"{a:%m/%d/%Y},{clock_hour(a)},{a.minute // 15 + 1},{'NY'[a.fold]},{name},HU,{price}"
            for name, price in (("HB_A", v), ("HB_B", 5))),
    ),
    "ERCOT day-ahead prices": (
        TEXAS, "1h", "price", "a",
        "DeliveryDate,HourEnding,SettlementPoint,SettlementPointPrice,DSTFlag",
        lambda n, a, b, v: f"{a:%m/%d/%Y},{clock_hour(a):02}:00,HB_A,{v},{'NY'[a.fold]}",
    ),
    "ERCOT load": (
        TEXAS, "1h", "load", "a",
        "Hour Ending,COAST,EAST,ERCOT",
        lambda n, a, b, v: f"{a:%m/%d/%Y} {clock_hour(a):02}:00{' DST' * a.fold},5,6,{v}",
    ),
    "PJM day-ahead prices": (
        EAST, "1h", "price", "a",
        "datetime_beginning_utc,datetime_beginning_ept,pnode_id,pnode_name,system_energy_price_da,"
        "total_lmp_da,row_is_current,version_nbr",
        lambda n, a, b, v: f"{us(a.tz_convert('UTC'))},{us(a)},1,PJM-RTO,5,{v},True,1",
    ),
    "PJM real-time prices": (
        EAST, "1h", "price", "a",
        "datetime_beginning_utc,datetime_beginning_ept,pnode_name,total_lmp_rt,congestion_price_rt",
        lambda n, a, b, v: f"{us(a.tz_convert('UTC'))},{us(a)},PJM-RTO,{v},5",
    ),
    "PJM metered load": (
        EAST, "1h", "load", "AA",
        "datetime_beginning_utc,datetime_beginning_ept,nerc_region,zone,load_area,mw,is_verified",
        lambda n, a, b, v: "\n".join(
            f"{us(a.tz_convert('UTC'))},{us(a)},RFC,{names},{v + m},True"
            for m, names in enumerate(["A,AA", "A,AB", "B,BB"])),
    ),
    "JEPX spot results": (
        "Asia/Tokyo", "30min", "price", "a",
        "受渡日,時刻コード,約定総量(kWh),システムプライス(円/kWh),エリアプライス東京(円/kWh)",
        lambda n, a, b, v: f"{a:%Y/%m/%d},{n},900,{v},5",
    ),
}  # fmt: skip
CHANGES = {CET: "03-31 10-27", UK: "03-31 10-27", TEXAS: "03-10 11-03", EAST: "03-10 11-03"}
IN_OTHER_TESTS = {
    "Open-Meteo, as JSON", "Open-Meteo, as CSV", "Greenbyte turbine data",
    "Chinese 96-point sheet", "Chinese yearbook sheet",
}  # fmt: skip


def test_every_known_format_has_a_sample():
    known = tomllib.loads(files("winnow.feeds.draft").joinpath("formats.toml").read_text("utf-8"))
    assert {one["name"] for one in known["format"]} == FORMATS.keys() | IN_OTHER_TESTS


@pytest.mark.parametrize("change", [0, 1])
@pytest.mark.parametrize("name", FORMATS)
def test_a_format_is_named_and_read_without_being_told_its_zone(tmp_path, name, change):
    zone, step, kind, series, header, row = FORMATS[name]
    day = spans(zone, "2024-" + CHANGES.get(zone, "06-01 06-02").split()[change], step)
    path = written(tmp_path, "a.csv", header, *(row(*span, figure(span[0])) for span in day))
    read = drafted(tmp_path, [path], zone=None)
    assert f"# Format: {name}\n" in read.text
    assert (read.series[series]["kind"], read.series[series]["resolution"]) == (kind, step)
    expected = [(f"{start.tz_convert('UTC'):%FT%H:%M}", figure(n)) for n, start, _ in day]
    assert read.points(series) == expected


def test_the_hour_that_the_clocks_skip_may_be_listed_without_a_figure(tmp_path):
    rows = [
        quoted(f"31.03.2024 {h:02}:00 - 31.03.2024 {h + 1:02}:00", "" if h == 2 else h, "EUR")
        for h in range(5)
    ]
    path = written(tmp_path, "a.csv", FORMATS["ENTSO-E prices, old layout"][4], *rows)
    assert drafted(tmp_path, [path], CET).points()[1:3] == [
        ("2024-03-31T00:00", 1),
        ("2024-03-31T01:00", 3),
    ]


def test_a_report_of_several_tables_gives_the_one_with_readings(tmp_path):
    times = [f"2024/06/01 00:{minute:02}:00" for minute in (5, 10, 15)]
    lines = [
        "C,X,Y",
        "I,DISPATCH,CASE,2,SETTLEMENTDATE,RUNNO,STATUS",
        *(f"D,DISPATCH,CASE,2,{time},1,0" for time in times),
        "I,DISPATCH,PRICE,5,SETTLEMENTDATE,REGIONID,INTERVENTION,RRP",
        *(f"D,DISPATCH,PRICE,5,{time},SA1,{n},{50 + n}" for time in times for n in (0, 1)),
        'C,"END OF REPORT",12',
    ]
    read = drafted(tmp_path, [written(tmp_path, "a.csv", *lines)], None)
    assert (read.feeds[0]["sheet"], read.points()[-1]) == ("PRICE", ("2024-05-31T14:10", 50))


SCADA = "Time,Power (kW)", "2024-06-13 00:00,500", "2024-06-13 01:00,900"
HOURS = ["2024-06-13T02:00", "2024-06-13T03:00"]


def test_open_meteo_keeps_the_offset_that_it_states_and_its_daily_table_is_not_hourly(tmp_path):
    lines = [
        "latitude,longitude,elevation,utc_offset_seconds,timezone,timezone_abbreviation",
        "54.1,9.2,12.0,3600,Europe/Berlin,CET",
        "",
        "time,wind_speed_80m (mp/h)",
        *(f"{hour},10" for hour in HOURS),
        "",
        "time,temperature_2m_max (°C)",
        "2024-06-13,25",
    ]
    paths = [written(tmp_path, "a.csv", *SCADA), written(tmp_path, "w.csv", *lines)]
    read = drafted(tmp_path, paths, CET, letters=1)
    assert "# Format: Open-Meteo, as CSV" in read.text
    assert [(m["time"], m["values"]) for m in read.weather] == [
        (f"2024-06-13T0{hour}:00:00Z", {"wind_speed_80m": 4.4704}) for hour in (1, 2)
    ]


def test_open_meteos_answer_for_two_places_is_two_sources(tmp_path):
    answers = [
        {
            "latitude": latitude,
            "utc_offset_seconds": 7200,
            "hourly_units": {"time": "iso8601", "wind_speed_10m": "km/h"},
            "hourly": {"time": HOURS, "wind_speed_10m": [speed, None]},
        }
        for latitude, speed in ((54.1, 36), (54.3, 72))
    ]
    weather = written(tmp_path, "w.json", json.dumps(answers, indent=2))
    read = drafted(tmp_path, [written(tmp_path, "a.csv", *SCADA), weather])
    assert "# Format: Open-Meteo, as JSON" in read.text
    assert [(m["source"], m["time"][11:16], m["values"]) for m in read.weather] == [
        ("a", "00:00", {"wind_speed_10m": 10}),
        ("a.54_3", "00:00", {"wind_speed_10m": 20}),
    ]


def test_a_96_point_sheet_whose_columns_end_their_quarter(tmp_path):
    header = ",".join(["日期", *(f"{n // 4:02}:{n % 4 * 15:02}" for n in range(1, 97))])
    rows = [",".join([f"2024/3/{day}", *map(str, range(2000, 2096))]) for day in (1, 2)]
    read = drafted(tmp_path, [written(tmp_path, "a.csv", "单位：万千瓦", "", header, *rows)], None)
    assert "# Format: Chinese 96-point sheet" in read.text
    assert read.points()[1] == ("2024-02-29T16:15", 20_010)


def test_a_yearbook_sheet_of_months_takes_its_meaning_from_its_title(tmp_path):
    lines = [
        "数据库：分省月度数据",
        "指标：全社会用电量(亿千瓦小时)",
        "地区,2024年3月,2024年2月,2024年1月",
        "甲省,3,,1",
        "乙省,6,5,4",
        "注：1.数字是虚构的。",
    ]
    read = drafted(tmp_path, [written(tmp_path, "a.csv", *lines)], None)
    assert read.series["甲省"]["kind"] == "consumption"
    assert read.points("甲省") == [("2024-02-29T16:00", 300_000), ("2023-12-31T16:00", 100_000)]


OWN = """
[[format]]
name = "Our meter"
headers = ["zp", "w*"]
kind = "load"
time = ["zp"]
value = ["w2"]
unit = "kWh"
file = { stamp = "end", timezone = "Asia/Tokyo" }
"""


def test_a_user_can_add_a_format(tmp_path):
    path = written(tmp_path, "a.csv", "zp,w1,w2", "2024-06-13 09:30,1,500", "2024-06-13 10:00,2,9")
    read = drafted(tmp_path, [path], formats=[written(tmp_path, "own.toml", OWN)])
    assert "# Format: Our meter" in read.text
    assert read.points()[0] == ("2024-06-13T00:00", 1)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("stamp", "stamps", "Did you mean 'stamp'"),
        ('"load"', '"gas"', "has the kind 'gas'"),
        ('"kWh"', '"kWH2"', "kWH2"),
        ('"Asia/Tokyo"', '"Tokyo"', "not a time zone"),
        ("[[format]]", "[[format", "own.toml"),
    ],
)
def test_a_mistake_in_a_format_is_named(tmp_path, old, new, message):
    own = written(tmp_path, "own.toml", OWN.replace(old, new))
    with pytest.raises(UserError, match=message):
        drafted(tmp_path, [written(tmp_path, "a.csv", *SCADA)], formats=[own])
