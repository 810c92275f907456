"""A simulated wind farm under the stand-in server's sky, and `winnow weather` within the test."""

import io
import json
import time
from contextlib import redirect_stdout

import numpy as np
import pandas as pd

from tests import sites
from winnow.cli.fetching import fetch_weather
from winnow.config import load_settings

FARM = sites.FARM | {"latitude": 55.5, "longitude": 7.8}
HOUR, DAY = 3600, 86400


def simulated_wind(times):
    """What really blows, in m/s. Its waves have no common period, so no day tells the next."""
    return 8 + sum(2.4 * np.sin(times / HOUR / hours) for hours in (2.3, 5.9, 13.1))


def simulated_runs(model, run, place, variable, times):
    """Each run has errors of its own, which grow with its lead."""
    wrong = np.sin(times / HOUR / 3.7 + run / 7919) * (0.3 + (times - run) / (3 * DAY))
    return {
        "wind_speed_100m": abs(simulated_wind(times) + wrong),
        "wind_speed_10m": 0.7 * abs(simulated_wind(times) + wrong),
        "surface_pressure": 1010 + 8 * np.sin(times / 200_000),
        "temperature_2m": 9 + 4 * np.sin(times / 90_000),
    }.get(variable, 220 + 60 * np.sin(times / 70_000))


def simulated_output(times):
    """The readings of the 100 MW farm in these hours."""
    seconds = times.as_unit("s").asi8
    power = 100 / (1 + np.exp(-(simulated_wind(seconds + HOUR / 2) - 8.5) * 0.8))
    rows = zip(times, power.round(3), strict=True)
    return {
        "generation": [{"series": "farm", "start": t.isoformat(), "power_mw": p} for t, p in rows]
    }


def last_days(count):
    return pd.date_range(
        end=pd.Timestamp.now("UTC").floor("h") - sites.HOUR, periods=24 * count, freq="h"
    )


def settings_at(folder, server, series=None, feeds=None, **weather):
    tables = {"weather": server.settings | weather}
    return load_settings(sites.write_site(folder, series or {"farm": FARM}, feeds, **tables))


def printed(settings, start=None, end=None, now=None):
    """The messages of `winnow weather --print`."""
    times = (text and sites.at(text) for text in (start, end))
    with redirect_stdout(io.TextIOWrapper(io.BytesIO())) as out:
        fetch_weather(settings, *times, sites.at(now) if now else int(time.time()), True)
    return [json.loads(line) for line in out.buffer.getvalue().splitlines()]


def runs_in(messages):
    """Each run's start, and when it counts as known."""
    return sorted({(message["issued_at"], message["available_at"]) for message in messages})
