"""The wind track of GEFCom2014 (Hong et al. 2016). Each farm is taken as 100 MW."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from winnow.config.kinds import SettingsByKind
from winnow.schemas.settings import Settings

WEATHER = {"wind_u_10m": "U10", "wind_v_10m": "V10", "wind_u_100m": "U100", "wind_v_100m": "V100"}
FARM = {"kind": "wind", "timezone": "UTC", "resolution": "1h", "capacity_mw": 100}
FARM |= {"gate": "23:30", "intraday_hours": 0}


def training_files(data: Path, zones: Iterable[int]) -> Settings:
    """January 2012 to November 2013 as published, each farm on its own weather."""
    series, files = {}, []
    for zone in zones:
        name = f"zone{zone}"
        series[name] = FARM
        file = {"path": data / f"gefcom2014-wind/Task15_W_Zone{zone}.csv", "stamp": "end"}
        file |= {"time_format": "%Y%m%d %H:%M", "timezone": "UTC"}
        power = {
            "columns": {"start": "TIMESTAMP", "power_mw": "TARGETVAR"},
            "units": {"power_mw": 100},
        }
        weather = {"columns": {"time": "TIMESTAMP"}, "values": WEATHER, "issued": "D-1 23:00"}
        files.append(file | {"topic": "generation", "series": name} | power)
        files.append(file | {"topic": "weather", "source": name} | weather)
    return SettingsByKind(series=series, files=files)


def both_years(data: Path, scratch: Path, zones: range, monthly: bool, **more: object) -> Settings:
    """With December 2013 joined on, and figures to three decimals.

    If `monthly`, as for the entrants, a month's weather comes before it and its output after it,
    and each farm reads every farm's weather.
    """

    def read(*patterns: str) -> pd.DataFrame:
        paths = {data / "gefcom2014-wind" / p.format(zone) for p in patterns for zone in zones}
        rows = pd.concat(map(pd.read_csv, sorted(paths)), ignore_index=True)
        return rows[rows.ZONEID.isin(zones)].set_index(["ZONEID", "TIMESTAMP"])

    output = read("Task15_W_Zone{}.csv", "solution15_W.csv").TARGETVAR.dropna()
    table = read("Task15_W_Zone{}.csv", "TaskExpVars15_W_Zone{}.csv")[list(WEATHER.values())]
    table = table.assign(power_mw=100 * output).round(3).reset_index()
    table["series"] = "zone" + table.ZONEID.astype(str)
    table["time"] = pd.to_datetime(table.TIMESTAMP, format="%Y%m%d %H:%M")
    table["start"] = table.time - pd.Timedelta(hours=1)
    period = table.start.dt.to_period("M" if monthly else "D")
    table["issued_at"] = period.dt.start_time - pd.Timedelta(hours=1)
    table["known"] = (period + 1).dt.start_time if monthly else table.time
    table.to_csv(path := scratch / "gefcom2014.csv", index=False)
    file, names = {"path": path, "timezone": "UTC"}, [f"zone{zone}" for zone in zones]
    return SettingsByKind(
        series=dict.fromkeys(names, FARM | more | {"drivers": names}),
        files=[
            file | {"topic": "generation", "columns": {"available_at": "known"}},
            file | {"topic": "weather", "columns": {"source": "series"}, "values": WEATHER},
        ],
    )
