"""Messages as DataFrames."""

from collections.abc import Iterable, Sequence

import pandas as pd

from winnow.forecaster.pool import Pool
from winnow.schemas.outputs import Bids, Forecast, Output, Score, Valuation

_TIMES = ["issued_at", "start", "end"]
_EXTRAS = ["capped", "buy_min", "buy_max", "sell_min", "sell_max", "bid", "fill_probability"]
"""Columns that a table has only where some row has a figure for them."""


def forecast_table(messages: Sequence[Output], pool: Pool) -> pd.DataFrame:
    """One row for each point of each forecast, with its bid, in the first series' time zone."""
    levels = sorted({level for series in pool.members for level in series.quantiles})
    advice = {bids.forecast_id: bids.points for bids in messages if isinstance(bids, Bids)}
    rows = []
    for forecast in (message for message in messages if isinstance(message, Forecast)):
        warned = " ".join(warning.message for warning in forecast.warnings) or None
        about = {
            name: getattr(forecast, name) for name in ("series", "issued_at", "product", "model")
        }
        about |= {"fallback": forecast.fallback, "warnings": warned}
        bids = advice.get(forecast.id)
        for number, point in enumerate(forecast.points):
            row = about | vars(point) | {f"q{level}": q for level, q in point.quantiles.items()}
            if bids:
                row |= {
                    "bid": bids[number].price,
                    "fill_probability": bids[number].fill_probability,
                }
            rows.append(row)
    figures = ["value", *(f"q{level}" for level in levels)]
    figures += [name for name in _EXTRAS if any(row.get(name) is not None for row in rows)]
    labels = ["product", "model", "fallback", "warnings"]
    table = pd.DataFrame(rows, columns=["series", *_TIMES, *figures, *labels])
    return _in_zone(table.astype(dict.fromkeys(figures, float)), _TIMES, pool.members[0].timezone)


def score_table(scores: Iterable[Score], zone: str) -> pd.DataFrame:
    """One row for each score, with its plain fields."""
    first = ["series", "issued_at", "product"]
    left_out = {"id", "schema_version", "revision", "grid", "offer", "horizons", *first}
    columns = first + [name for name in Score.model_fields if name not in left_out]
    return _in_zone(pd.DataFrame(map(vars, scores), columns=columns), ["issued_at"], zone)


def day_value_table(valuations: Iterable[Valuation], zone: str) -> pd.DataFrame:
    """One row for each series and day."""
    table = pd.DataFrame({"series": v.series} | vars(day) for v in valuations for day in v.samples)
    return _in_zone(table, ["start"], zone)


def input_value_table(valuations: Iterable[Valuation]) -> pd.DataFrame:
    """One row for each input of each series, and for each source."""
    return pd.DataFrame(
        {"series": one.series, "what": what} | vars(worth)
        for one in valuations
        for what, worths in (("input", one.features), ("source", one.sources))
        for worth in worths
    ).astype({"kept": "boolean"})


def _in_zone(table: pd.DataFrame, columns: list[str], zone: str) -> pd.DataFrame:
    return table.assign(
        **{n: pd.to_datetime(table[n], utc=True).dt.tz_convert(zone) for n in columns}
    )
