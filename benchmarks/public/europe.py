"""A European bidding zone, with its grid operators' forecasts (ENTSO-E, as PriceFM has them)."""

from pathlib import Path

import pandas as pd

from winnow.config.kinds import SettingsByKind
from winnow.schemas.settings import Settings


def zone(data: Path, scratch: Path, code: str, **more: object) -> Settings:
    """By the hour. As in the published benchmarks, the forecasts count as known at the gate."""
    paths = sorted((data / "europe-prices").glob("*.csv"))
    tables = [pd.read_csv(path, index_col=0).filter(regex=f"^{code}-") for path in paths]
    table = pd.concat(one.set_axis(pd.to_datetime(one.index, utc=True)) for one in tables)
    table = table.groupby(table.index.floor("h")).mean()
    drivers = pd.DataFrame(
        {
            "load": table[f"{code}-Forecasted Load"],
            "wind": table.filter(like="Wind").sum(axis=1, min_count=1),
            "solar": table.filter(like="Solar").sum(axis=1, min_count=1),
        }
    ).round(1)
    rows = drivers.assign(start=table.index, time=table.index, price=table[f"{code}-DA_price"])
    rows.to_csv(path := scratch / "zone.csv", index=False)
    market = {"kind": "price", "timezone": "Europe/Berlin", "resolution": "1h", "gate": "11:00"}
    market |= {"published": "D-1 13:00", "bid": {"side": "buy"}}
    file, values = {"path": path, "timezone": "Europe/Berlin"}, {name: name for name in drivers}
    return SettingsByKind(
        series={code: market | more},
        files=[
            file | {"topic": "market", "series": code},
            file | {"topic": "indicators", "source": code, "values": values, "issued": "D-1 10:00"},
        ],
    )
