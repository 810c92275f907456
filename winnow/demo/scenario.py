"""Write the demo's settings and feeds, and say when each series begins."""

import json
from pathlib import Path

import pandas as pd

from winnow.demo import auction, simulated
from winnow.schedule.tasks import tasks_of
from winnow.schemas.settings import Settings
from winnow.store.store import Store

START, END = (int(pd.Timestamp(t).timestamp()) for t in ("2015-11-25T08:00Z", "2015-12-31T00:00Z"))
ZONE = "Europe/Paris"

_HERE = Path(__file__).parent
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
            store.cursors.begin([task.key], int(pd.Timestamp(month, tz=ZONE).timestamp()))


def write_demo(out: Path) -> Path:
    """Write them under `out`/inputs, and return the path of the settings."""
    folder = out / "inputs"
    folder.mkdir(parents=True, exist_ok=True)
    months = pd.date_range("2007", "2015-12", freq="MS", tz=ZONE)
    years = pd.date_range("1985", "2014", freq="YS", tz=ZONE)
    for name, rows in feeds(sample(), "2015-06", "2015-08", months, years).items():
        rows.to_json(folder / f"{name}.jsonl", orient="records", lines=True, date_format="iso")
    closes = pd.date_range("2010", "2016-01", freq="MS", tz=ZONE) + pd.Timedelta(days=19)
    # The last round is only announced, so that `winnow forecast` has one to forecast.
    rounds = auction.messages("simulated_auction", auction.simulate(closes))[:-1]
    lines = (json.dumps(message) + "\n" for message in rounds)
    (folder / "auction.jsonl").write_text("".join(lines), encoding="utf-8")
    config = folder / "winnow.toml"
    config.write_bytes((_HERE / "winnow.toml").read_bytes())
    return config


def sample() -> pd.DataFrame:
    """The real farm's `power_mw` and weather, by the start of each hour in UTC."""
    return pd.read_csv(_HERE / "sample/la_haute_borne.csv", index_col="start", parse_dates=True)


def feeds(
    farm: pd.DataFrame,
    town_since: str,
    solar_since: str,
    months: pd.DatetimeIndex,
    years: pd.DatetimeIndex,
) -> dict[str, pd.DataFrame]:
    """Each input topic's messages, one a row, for a farm like `sample` and the series beside it.

    The town and its market begin on the date `town_since`, and the solar plant on `solar_since`.
    Consumption covers the `months`, and investment the `years`. The auction is not among them.
    """
    power, farm = farm.power_mw, farm.drop(columns="power_mw")
    town = farm.loc[town_since:]
    wind_share = (power / 8.2).interpolate().rolling(6, 1).mean()[town.index]
    market = simulated.market(town.index, wind_share)
    load = simulated.load(town.temperature_2m.tz_convert(ZONE))
    load *= 1 - 0.3 * load.index.day_of_year.isin(_METER_OUT)
    energy, spending = simulated.consumption(months), simulated.investment(years)
    panels = simulated.solar(farm.loc[solar_since:].index, 48.45, 5.59)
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
        _drivers("simulated_town", town[["temperature_2m"]]),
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
    eve = table.index.tz_convert(ZONE).normalize() - pd.Timedelta(hours=18)
    values = table.to_dict("records")
    return pd.DataFrame({"source": source, "issued_at": eve, "time": table.index, "values": values})
