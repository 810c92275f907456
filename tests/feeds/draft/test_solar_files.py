"""Simulated solar plants' files, in the shapes in which their owners have them."""

import numpy as np
import pandas as pd
import pytest

from tests.feeds.draft.drafting import drafted
from winnow.demo import simulated

TIMES = pd.date_range("2024-04-01", periods=96 * 8, freq="15min", tz="Asia/Shanghai")
PLANT = simulated.solar(TIMES, 38, 115).tz_localize(None)
MW = (20 * PLANT.share * np.random.default_rng(0).uniform(0.8, 1, len(TIMES))).round(3)


def read(folder, name, columns):
    table, path = pd.DataFrame(columns).rename_axis("time").reset_index(), folder / name
    (table.to_excel if path.suffix == ".xlsx" else table.to_csv)(path, index=False)
    return drafted(folder, [path], "Asia/Shanghai")


def test_a_plants_workbook_is_solar_and_its_weather_station_is_left_out(tmp_path):
    station = {"总辐照度(W/m2)": 50 * MW, "组件温度(℃)": 10 + MW, "环境温度(℃)": 10 + MW / 4}
    found = read(tmp_path, "场站.xlsx", station | {"实际功率(MW)": MW})
    assert (found.only["kind"], found.weather) == ("solar", [])
    assert [mw for _, mw in found.points()] == MW.tolist()
    assert found.asks("measured", "总辐照度", "环境温度")


def test_forecast_radiation_beside_output_is_read_in_its_unit(tmp_path):
    light = PLANT.shortwave_radiation.round()
    found = read(tmp_path, "a.csv", {"Power (MW)": MW, "GHI (kW/m2)": light / 1000})
    values = [message["values"]["shortwave_radiation"] for message in found.weather]
    assert values == pytest.approx(light.tolist())


@pytest.mark.parametrize(
    ("name", "columns", "is_asked"),
    [
        ("a.csv", {"DC power (kW)": 1040 * MW, "AC power (kW)": 1000 * MW}, True),
        ("a.csv", {"Total yield (kWh)": 250 * MW.cumsum(), "AC power (MW)": MW}, True),
        ("a.csv", {"power (MW)": MW[MW > 0]}, True),
        (
            "a.csv",
            {"PV voltage (V)": 600 + MW, "PV power (MW)": MW, "Grid power (MW)": MW - 3},
            False,
        ),
        ("solar_park.csv", {"power (MW)": MW}, False),
    ],
    ids=["AC and DC", "a counter", "no rows at night", "a home's portal", "by its name"],
)
def test_its_output_is_found(tmp_path, name, columns, is_asked):
    found = read(tmp_path, name, columns)
    assert (found.only["kind"], found.asks("kind")) == ("solar", is_asked)
    assert sum(mw for _, mw in found.points()) == pytest.approx(MW.sum())


def test_inverters_side_by_side_are_its_parts(tmp_path):
    found = read(tmp_path, "a.csv", {f"INV0{n} power (kW)": 100 * MW for n in (1, 2, 3)})
    assert (found.only["kind"], found.only["parts"]) == ("solar", 3)


def test_a_solar_price_is_a_price(tmp_path):
    assert read(tmp_path, "a.csv", {"Solar price (EUR/MWh)": 50 - MW}).only["kind"] == "price"


@pytest.mark.parametrize(
    ("name", "header", "kind"),
    [("a.csv", "Demand excluding solar (MW)", "load"), ("solar_valley.csv", "Power (MW)", "wind")],
)
def test_what_goes_on_all_night_is_no_solar_plant(tmp_path, name, header, kind):
    found = read(tmp_path, name, {header: 30 - MW})
    assert (found.only["kind"], found.asks("kind")) == (kind, True)


def test_a_wind_farm_keeps_its_weather_beside_sunshine_that_has_no_name(tmp_path):
    columns = {"Wind power (MW)": 30 - MW, "wind_speed_100m": 9 - MW / 9, "DNI": 40 * MW}
    assert list(read(tmp_path, "a.csv", columns).weather[0]["values"]) == ["wind_speed_100m"]


def test_a_chinese_forecast_stays_beside_the_measurement(tmp_path):
    light = {"短波辐射预报(W/m2)": PLANT.shortwave_radiation, "实测辐照度(W/m2)": 50 * MW}
    found = read(tmp_path, "a.csv", light | {"实际功率(MW)": MW})
    assert found.feeds[1]["values"] == {"shortwave_radiation": "短波辐射预报(W/m2)"}


@pytest.mark.parametrize(
    ("dc", "ac"), [("Total input power(kW)", "Active power(kW)"), ("Ppv(W)", "Pac(W)")]
)
def test_an_inverters_portal_gives_its_ac_side(tmp_path, dc, ac):
    assert read(tmp_path, "a.csv", {dc: 1.04 * MW, ac: MW}).feeds[0]["columns"]["power_mw"] == ac


def test_of_several_fuels_without_wind_solar_is_taken(tmp_path):
    rows = pd.concat(
        [MW.to_frame("MW").assign(fuel="Solar"), (9 + MW).to_frame("MW").assign(fuel="Gas")]
    )
    found = read(tmp_path, "a.csv", rows.rename(columns={"MW": "Generation (MW)"}))
    assert {name: table["kind"] for name, table in found.series.items()} == {"Solar": "solar"}
