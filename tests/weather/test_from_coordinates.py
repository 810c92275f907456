"""A file of output alone and two coordinates give a backtest and tomorrow's forecast."""

import json
import tomllib

import numpy as np
import pandas as pd
import pytest
from pvlib import clearsky, solarposition
from typer.testing import CliRunner

from tests import sites
from tests.feeds.draft.drafting import CASES
from tests.processes import winnow
from tests.weather.places import last_days
from winnow.cli import app
from winnow.config import load_settings
from winnow.feeds.draft.coordinates import Coordinates

LISBON = "--latitude", "38.9", "--longitude", "-8.9"


def simulated_light(seconds, wrong=0):
    """Under clouds whose waves have no common period, so that no day tells the next."""
    sun = solarposition.ephemeris(pd.to_datetime(seconds, unit="s", utc=True), 38.9, -8.9)
    clouds = sum(np.sin(seconds / 3600 / hours) for hours in (1.7, 5.9, 13.1)) / 5 + wrong
    return clearsky.haurwitz(sun.apparent_zenith).ghi.to_numpy() * np.clip(0.7 + clouds, 0.1, 1)


def simulated_runs(model, run, place, variable, times):
    parts = {"shortwave_radiation": 1, "direct_radiation": 0.6, "diffuse_radiation": 0.4}
    if variable in parts:
        return parts[variable] * simulated_light(times, 0.08 * np.sin(times / 7000 + run))
    return {"precipitation": 0, "snow_depth": 0}.get(variable, 15 + 5 * np.sin(times / 90_000))


def init(folder, *words):
    return CliRunner().invoke(app, ["init", *map(str, words), "--out", str(folder / "winnow.toml")])


def test_three_commands(tmp_path, server, monkeypatch):
    server.weather, times = simulated_runs, last_days(28)
    light = simulated_light(times.as_unit("s").asi8 + 1800)
    table = {"time": times.tz_convert("Europe/Lisbon"), "Power (kW)": (5 * light).round()}
    pd.DataFrame(table).to_csv(tmp_path / "scada.csv", index=False)
    monkeypatch.setenv("WINNOW_WEATHER__URL", server.url)

    assert "non-commercial" in winnow("init", "scada.csv", *LISBON, cwd=tmp_path).stdout
    assert not server.paths
    assert "scada (solar)" in winnow("replay", "winnow.toml", "--out", "out", cwd=tmp_path).stdout
    winnow("forecast", "winnow.toml", "--out", "next.jsonl", cwd=tmp_path)

    scores = pd.read_json(tmp_path / "out/scores.jsonl", lines=True)
    assert scores.cost.sum() < 0.5 * scores.naive_cost.sum()
    assert "Weather data by Open-Meteo.com" in (tmp_path / "out/report.html").read_text("utf-8")
    forecast = json.loads((tmp_path / "next.jsonl").read_text())
    points = pd.DataFrame(forecast["points"]).astype({"start": "datetime64[s, UTC]"})
    tomorrow = pd.Timestamp(forecast["issued_at"]).tz_convert("Europe/Lisbon") + pd.DateOffset(1)
    assert points.start[0] == tomorrow.normalize() > times[-1] - pd.Timedelta(hours=1)
    truth = simulated_light(points.start.array.asi8 + 1800) / 200
    assert abs(points.value - truth).mean() < 0.25 * truth.mean()


@pytest.mark.parametrize(
    ("place", "zone"),
    [
        ((55.7, 12), "Europe/Copenhagen"),
        ((-33.5, 150), "Australia/Sydney"),
        ((40, -105), "America/Denver"),
    ],
)
def test_the_zone_is_guessed_from_the_place(place, zone):
    assert Coordinates(*place).nearest_zone() == zone


def test_weather_in_the_file_becomes_a_second_source(tmp_path):
    init(tmp_path, CASES / "solar-as-wind/pv.csv", *LISBON)
    assert load_settings(tmp_path / "winnow.toml").series["pv"].sources == ("pv", "pv.file")


def test_nothing_is_drafted_to_be_fetched_without_coordinates(tmp_path):
    init(tmp_path, CASES / "solar-as-wind/pv.csv")
    assert "weather" not in tomllib.loads((tmp_path / "winnow.toml").read_text("utf-8"))


@pytest.mark.parametrize(
    ("words", "cause"),
    [(LISBON[:2], "Give both"), ((*(CASES / "init-yearly").glob("*.csv"), *LISBON), "by the hour")],
)
def test_coordinates_that_are_of_no_use_are_refused(tmp_path, words, cause):
    assert cause in str(init(tmp_path, *words).exception)
    assert not (tmp_path / "winnow.toml").exists()


def test_a_plant_with_no_file_at_all_is_forecast_from_its_weather(tmp_path, server):
    server.weather, plant = simulated_runs, sites.PLANT | {"latitude": 38.9, "longitude": -8.9}
    del plant["models"]
    config = sites.write_site(tmp_path, {"plant": plant}, weather=server.settings)
    said = CliRunner().invoke(app, ["forecast", str(config), "--out", str(tmp_path / "a.jsonl")])
    assert "from its weather alone" in said.output
    forecast = json.loads((tmp_path / "a.jsonl").read_text())
    assert (forecast["model"], sites.values(forecast).max() > 0.3) == ("physical", True)
