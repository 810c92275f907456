"""Write the demo's settings and feeds, and say when each series begins."""

import json
from pathlib import Path

import pandas as pd

from winnow.demo import auction, simulated
from winnow.schedule.tasks import tasks_of
from winnow.schemas.settings import Settings
from winnow.store.store import Store

START, END = (int(pd.Timestamp(t).timestamp()) for t in ("2015-11-25T08:00Z", "2015-12-31T00:00Z"))

_HERE = Path(__file__).parent
_ZONE = "Europe/Paris"
_METER_OUT = (166, 167, 185, 201, 202, 203, 230, 251, 252, 270, 283, 284)
"""Days of the year on which part of the town's load goes unmeasured."""
_BEGIN_EARLIER = {
    "simulated_auction": "2013-07",
    "simulated_region": "2014-01",
    "simulated_grid": "2006-01",
}
"""These need years to have anything scored."""


def begin_slow_series(store: Store, settings: Settings) -> None:
    """Let their tasks begin long before START."""
    for task in tasks_of(settings):
        if month := _BEGIN_EARLIER.get(task.series.name):
            store.cursors.begin([task.key], int(pd.Timestamp(month, tz=_ZONE).timestamp()))


def write_demo(out: Path) -> Path:
    """Write them under `out`/inputs, and return the path of the settings."""
    folder = out / "inputs"
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in _feeds().items():
        rows.to_json(folder / f"{name}.jsonl", orient="records", lines=True, date_format="iso")
    rounds = auction.simulate(
        pd.date_range("2010", "2015-12", freq="MS", tz=_ZONE) + pd.Timedelta(days=19)
    )
    lines = (
        json.dumps(message) + "\n" for message in auction.messages("simulated_auction", rounds)
    )
    (folder / "auction.jsonl").write_text("".join(lines), encoding="utf-8")
    config = folder / "winnow.toml"
    config.write_bytes((_HERE / "winnow.toml").read_bytes())
    return config


def _feeds() -> dict[str, pd.DataFrame]:
    farm = pd.read_csv(_HERE / "sample/la_haute_borne.csv", index_col="start", parse_dates=True)
    power, half_year = farm.pop("power_mw"), farm.loc["2015-06":]
    wind_share = (power / 8.2).interpolate().rolling(6, 1).mean()[half_year.index]
    market = simulated.market(half_year.index, wind_share)
    load = simulated.load(half_year.temperature_2m.tz_convert(_ZONE))
    load *= 1 - 0.3 * load.index.day_of_year.isin(_METER_OUT)
    energy = simulated.consumption(pd.date_range("2007", "2015-12", freq="MS", tz=_ZONE))
    spending = simulated.investment(pd.date_range("1985", "2014", freq="YS", tz=_ZONE))
    panels = simulated.solar(half_year.index[half_year.index >= "2015-08"], 48.45, 5.59)
    sunshine = panels[["shortwave_radiation"]].shift(freq="30min")
    output = (
        _readings("la_haute_borne", power.dropna()),
        _readings("simulated_solar", (5 * panels.share).round(3).rename("power_mw")),
    )
    prices = (
        _readings("simulated_imbalance", simulated.imbalance(market.price).rename("price")),
        _readings("simulated_market", market.pop("price")),
    )
    weather = (
        _drivers("simulated_solar", sunshine),
        _drivers("la_haute_borne", farm),
        _drivers("simulated_town", half_year[["temperature_2m"]]),
    )
    return {
        "generation": pd.concat(output),
        "weather": pd.concat(weather),
        "load": _readings("simulated_town", load.rename("power_mw")),
        "market": pd.concat(prices),
        "indicators": _drivers("simulated_market", market),
        "consumption": _readings("simulated_region", energy.rename("energy_mwh")),
        "investment": _readings("simulated_grid", spending.rename("amount")),
    }


def _readings(series: str, values: pd.Series) -> pd.DataFrame:
    return values.rename_axis("start").reset_index().assign(series=series)


def _drivers(source: str, table: pd.DataFrame) -> pd.DataFrame:
    eve = table.index.tz_convert(_ZONE).normalize() - pd.Timedelta(hours=18)
    values = table.to_dict("records")
    return pd.DataFrame({"source": source, "issued_at": eve, "time": table.index, "values": values})
