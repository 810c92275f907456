"""Settings for the wind track of GEFCom2014, read from its published files."""

from collections.abc import Iterable
from pathlib import Path

from winnow.schemas.settings import Settings

WEATHER = {"wind_u_10m": "U10", "wind_v_10m": "V10", "wind_u_100m": "U100", "wind_v_100m": "V100"}


def gefcom2014(data: Path, zones: Iterable[int]) -> Settings:
    """January 2012 to November 2013, each farm on its own weather, with a gate at 23:30."""
    farm = {"kind": "wind", "timezone": "UTC", "resolution": "1h", "capacity_mw": 100}
    farm |= {"gate": "23:30", "intraday_hours": 0}
    series, files = {}, []
    for zone in zones:
        name = f"zone{zone}"
        series[name] = farm
        file = {"path": data / f"gefcom2014-wind/Task15_W_Zone{zone}.csv", "stamp": "end"}
        file |= {"time_format": "%Y%m%d %H:%M", "timezone": "UTC"}
        power = {
            "columns": {"start": "TIMESTAMP", "power_mw": "TARGETVAR"},
            "units": {"power_mw": 100},
        }
        weather = {"columns": {"time": "TIMESTAMP"}, "values": WEATHER, "issued": "D-1 23:00"}
        files.append(file | {"topic": "generation", "series": name} | power)
        files.append(file | {"topic": "weather", "source": name} | weather)
    return Settings(series=series, files=files)
