"""Singapore's vehicle quota auctions (Land Transport Authority)."""

from pathlib import Path

import pandas as pd

from winnow.config.kinds import SettingsByKind
from winnow.schemas.settings import Settings

FIELDS = {"premium": "price", "quota": "offered", "bids_received": "demanded"}


def rounds(data: Path) -> dict[str, pd.DataFrame]:
    """Each class's rounds. That they close on the 6th and the 20th is an assumption."""
    raw = pd.read_csv(data / "singapore-auctions/COEBiddingResultsPrices.csv", thousands=",")
    raw.index = pd.to_datetime(raw.month, utc=True) + pd.to_timedelta(14 * raw.bidding_no - 9, "D")
    return {
        name.lower().replace(" ", "_"): rows[list(FIELDS)].rename(columns=FIELDS)
        for name, rows in raw.groupby("vehicle_class")
    }


def announced(data: Path, scratch: Path, **more: object) -> Settings:
    """A quota is known three days before its round, and the result an hour after."""
    markets = rounds(data)
    results = pd.concat(markets, names=["series", "start"]).reset_index()
    notices = results[["series", "start", "offered"]].assign(
        available_at=results.start - pd.Timedelta(days=3)
    )
    results["available_at"] = results.start + pd.Timedelta(hours=1)
    pd.concat([notices, results]).to_csv(path := scratch / "rounds.csv", index=False)
    auction = {"kind": "auction", "timezone": "UTC", "bid": {"side": "buy"}} | more
    series = {name: auction | {"sisters": sorted(markets.keys() - {name})} for name in markets}
    return SettingsByKind(series=series, files=[{"path": path, "topic": "market"}])
