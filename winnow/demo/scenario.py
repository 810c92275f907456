"""Write the demo's settings and feeds."""

from pathlib import Path

import pandas as pd

from winnow.demo import simulated

INTRODUCTION = (
    "La Haute Borne is a real wind farm (ENGIE, Etalab Open Licence 2.0). Its weather is ERA5\n"
    "reanalysis, not a forecast, so it scores better than a live farm. The rest is simulated."
)
START = int(pd.Timestamp("2015-11-01T08:00Z").timestamp())
END = int(pd.Timestamp("2015-12-31T00:00Z").timestamp())

_HERE = Path(__file__).parent


def write_demo(out: Path) -> Path:
    """Write them under `out`/inputs, and return the path of the settings."""
    folder = out / "inputs"
    folder.mkdir(parents=True, exist_ok=True)
    farm = pd.read_csv(_HERE / "sample/la_haute_borne.csv", index_col="start", parse_dates=True)
    power = farm.pop("power_mw")
    market = simulated.market(farm.index, (power / 8.2).interpolate().rolling(6, 1).mean())
    energy = simulated.consumption(pd.date_range("2009", "2015-12", freq="MS", tz="Europe/Paris"))
    feeds = {
        "generation": _readings("la_haute_borne", power.dropna()),
        "weather": _drivers("la_haute_borne", farm),
        "market": _readings("simulated_market", market.pop("price")),
        "indicators": _drivers("simulated_market", market),
        "consumption": _readings("simulated_region", energy.rename("energy_mwh")),
    }
    for topic, rows in feeds.items():
        rows.to_json(folder / f"{topic}.jsonl", orient="records", lines=True, date_format="iso")
    config = folder / "winnow.toml"
    config.write_bytes((_HERE / "winnow.toml").read_bytes())
    return config


def _readings(series: str, values: pd.Series) -> pd.DataFrame:
    return values.rename_axis("start").reset_index().assign(series=series)


def _drivers(source: str, table: pd.DataFrame) -> pd.DataFrame:
    eve = table.index.tz_convert("Europe/Paris").normalize() - pd.Timedelta(hours=18)
    values = table.to_dict("records")
    return pd.DataFrame({"source": source, "issued_at": eve, "time": table.index, "values": values})
