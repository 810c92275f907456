"""Solar plants: PVOD's (Yao et al. 2021), and those of GEFCom2014 (Hong et al. 2016)."""

from pathlib import Path

import pandas as pd

from winnow.config.kinds import SettingsByKind
from winnow.schemas.settings import Settings

HOUR = pd.Timedelta(hours=1)
PLANT = {"kind": "solar", "intraday_hours": 0}
PVOD_WEATHER = {
    "shortwave_radiation": "nwp_globalirrad",
    "direct_radiation": "nwp_directirrad",
    "temperature_2m": "nwp_temperature",
    "relative_humidity_2m": "nwp_humidity",
    "wind_speed_10m": "nwp_windspeed",
    "surface_pressure": "nwp_pressure",
}
ADDING_UP = {"VAR169": "shortwave_radiation", "VAR175": "thermal_down", "VAR178": "top_net_solar"}


def pvod(data: Path, scratch: Path, **more: object) -> Settings:
    """Three plants. That the weather came at 05:00 on the day before is an assumption."""
    sites, series, files = pd.read_csv(data / "pvod/metadata.csv", index_col=0), {}, []
    for name in ("station00", "station01", "station02"):
        site = sites.loc[name]
        series[name] = PLANT | more | {"timezone": "Asia/Shanghai", "resolution": "15min"}
        series[name] |= {"capacity_mw": site.Capacity / 1000}
        series[name] |= {"latitude": site.Latitude, "longitude": site.Longitude}
        rows = pd.read_csv(data / f"pvod/{name}.csv").drop_duplicates("date_time")
        rows["start"] = rows["time"] = pd.to_datetime(rows.date_time, utc=True)
        rows.to_csv(path := scratch / f"{name}.csv", index=False)
        file = {"path": path, "timezone": "Asia/Shanghai"}
        power = {"topic": "generation", "series": name, "columns": {"power_mw": "power"}}
        weather = {"topic": "weather", "source": name, "values": PVOD_WEATHER}
        files += [file | power, file | weather | {"issued": "D-1 05:00"}]
    return SettingsByKind(series=series, files=files)


def gefcom2014(data: Path, scratch: Path, **more: object) -> Settings:
    """The first task, as for the entrants: a month's weather before it, and its output after it.

    Each plant is taken as 100 MW, has no coordinates, and reads every plant's weather.
    """
    folder = data / "gefcom2014-solar"
    raw = pd.read_csv(folder / "predictors1.csv").merge(pd.read_csv(folder / "train2.csv"))
    start = pd.to_datetime(raw.TIMESTAMP, format="%Y%m%d %H:%M") - HOUR
    totals, month = raw[[*ADDING_UP, "VAR228"]], start.dt.to_period("M")
    hourly = totals.groupby([raw.ZONEID, start.dt.date]).diff().fillna(totals).clip(lower=0)
    weather = (hourly[list(ADDING_UP)].rename(columns=ADDING_UP) / 3600).assign(
        precipitation=1000 * hourly.VAR228,
        cloud_cover=100 * raw.VAR164.clip(0, 1),
        cloud_water=raw.VAR78,
        cloud_ice=raw.VAR79,
        surface_pressure=raw.VAR134 / 100,
        relative_humidity_2m=raw.VAR157.clip(upper=100),
        temperature_2m=raw.VAR167 - 273.15,
        wind_u_10m=raw.VAR165,
        wind_v_10m=raw.VAR166,
    )
    table = weather.round(4).assign(
        series="zone" + raw.ZONEID.astype(str),
        start=start,
        power_mw=(100 * raw.POWER).round(3),
        known=(month + 1).dt.start_time,
        time=start + HOUR / 2,
        issued_at=month.dt.start_time - HOUR,
    )
    table.to_csv(path := scratch / "gefcom2014-solar.csv", index=False)
    file, names = {"path": path, "timezone": "UTC"}, table.series.unique().tolist()
    plant = PLANT | more | {"timezone": "UTC", "resolution": "1h", "capacity_mw": 100}
    values = {name: name for name in weather}
    return SettingsByKind(
        series=dict.fromkeys(names, plant | {"gate": "23:30", "drivers": names}),
        files=[
            file | {"topic": "generation", "columns": {"available_at": "known"}},
            file | {"topic": "weather", "columns": {"source": "series"}, "values": values},
        ],
    )
