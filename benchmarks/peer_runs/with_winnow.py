"""Winnow's defaults on one farm. `peers.py` runs it, with the same arguments as its peer."""

import sys

import pandas as pd

import winnow

source, out, first_gate, days = sys.argv[1:]

rows = pd.read_csv(source)
rows = rows.assign(**{n: pd.to_datetime(rows[n], utc=True) for n in ("start", "time", "issued_at")})
farm = winnow.Forecaster(
    kind="wind",
    timezone="UTC",
    resolution="1h",
    capacity_mw=100,
    gate="23:30",
    quantiles=[n / 10 for n in range(1, 10)],
)
start = pd.Timestamp(first_gate)
readings, weather = rows[["start", "power_mw"]], rows.filter(regex="^(time|issued_at|wind_)")
farm.backtest(readings, weather, start, start + pd.Timedelta(days=int(days))).to_csv(out)
