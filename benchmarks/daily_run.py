"""The commands on files and `winnow.Forecaster`, with default models, on a small and a large input.

    python benchmarks/daily_run.py

Each is a simulated farm at ten minutes: 90 days as a whole, and then as 80 turbines.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import winnow

DAYS, A_DAY = 90, 144
FARM = {"kind": "wind", "timezone": "UTC", "resolution": "10min", "capacity_mw": 200}
FILES = """
[[files]]
path = "readings.csv"
topic = "generation"
series = "farm"
[[files]]
path = "weather.csv"
topic = "weather"
source = "farm"
values = { wind_speed_100m = "wind_speed_100m" }
"""
OTHER_COMMANDS = (
    "init readings.csv --timezone UTC --out draft.toml",
    "check winnow.toml",
    "feed winnow.toml --print",
    "replay winnow.toml --out out",
    "value winnow.toml",
    "compare winnow.toml --seeds 1",
)


def farm(turbines: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    random = np.random.default_rng(turbines)
    times = pd.date_range("2023", periods=DAYS * A_DAY, freq="10min", tz="UTC")
    wind = abs(8 + 30 * pd.Series(random.normal(size=len(times))).ewm(alpha=0.02).mean().to_numpy())
    felt = wind.repeat(turbines) + random.normal(size=len(times) * turbines)
    power = (200 / turbines / (1 + np.exp(8 - felt))).round(3)
    readings = pd.DataFrame({"start": times.repeat(turbines), "power_mw": power})
    if turbines > 1:
        readings["part"] = np.tile([f"T{number}" for number in range(turbines)], len(times))
    issued = times.normalize() - pd.Timedelta(hours=18)
    return readings, pd.DataFrame({"time": times, "issued_at": issued, "wind_speed_100m": wind})


def seconds(work: Callable[..., object], *arguments: object) -> float:
    began = time.monotonic()
    work(*arguments)
    return round(time.monotonic() - began, 2)


def command(folder: Path, turbines: int, settings: dict[str, object]) -> dict[str, float]:
    table = "".join(f"{name} = {value!r}\n" for name, value in settings.items())
    (folder / "winnow.toml").write_text(f"[series.farm]\nintraday_hours = 0\n{table}{FILES}")

    def timed(*words: str) -> float:
        whole = [Path(sys.executable).with_name("winnow"), *words]
        return seconds(lambda: subprocess.run(whole, cwd=folder, capture_output=True, check=True))

    (readings, weather), found = farm(turbines), {}
    for name, days in (("first", DAYS - 1), ("nothing new", DAYS - 1), ("a day more", DAYS)):
        readings[: days * A_DAY * turbines].to_csv(folder / "readings.csv", index=False)
        weather[: days * A_DAY].to_csv(folder / "weather.csv", index=False)
        found[name] = timed("forecast", "winnow.toml", "--out", "a.xlsx")
    return found | {line.split()[0]: timed(*line.split()) for line in OTHER_COMMANDS}


def methods(folder: Path, turbines: int, settings: dict[str, object]) -> dict[str, float]:
    (readings, weather), a_day = farm(turbines), A_DAY * turbines
    forecaster = winnow.Forecaster(**settings)
    return {
        "fit": seconds(forecaster.fit, readings[: -3 * a_day], weather),
        "update": seconds(forecaster.update, readings[-3 * a_day : -2 * a_day]),
        "predict": seconds(forecaster.predict),
        "save": seconds(forecaster.save, folder / "saved"),
        "load": seconds(winnow.Forecaster.load, folder / "saved"),
        "backtest": seconds(forecaster.backtest, readings, weather),
    }


if __name__ == "__main__":
    for count in (1, 80):
        own = FARM | ({"parts": count} if count > 1 else {})
        with TemporaryDirectory() as name:
            figures = command(Path(name), count, own) | methods(Path(name), count, own)
        print(f"{DAYS * A_DAY * count:,} rows: {figures}", flush=True)
