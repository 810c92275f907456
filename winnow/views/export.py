"""Forecasts, bids and offers as tables in local time."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from winnow.schemas.errors import UserError
from winnow.views.day_sheet import day_sheet
from winnow.views.selection import Entry
from winnow.views.spreadsheets import Cell, Rows, write_csv, write_workbook

_LABELS = ("series", "product", "start", "end")
_ORIGIN = ("unit", "issued_at", "revision", "model", "fallback", "warnings")
_WITH_WORTH = ("expected_profit", "best", "best_fill_probability", "best_expected_profit")


def forecast_table(entries: Sequence[Entry]) -> Rows:
    """One row an interval, with a column for each quantile that any series has."""
    levels = sorted({level for entry in entries for level in entry.point.quantiles}, key=float)
    capped = ["capped"] if any(entry.point.capped is not None for entry in entries) else []
    header = [*_LABELS, "value", *capped, *(f"q{q}" for q in levels), *_ORIGIN]
    named = any("scenario" in entry.forecast.explanation for entry in entries)
    rows: list[list[Cell]] = [[*header, *["scenario"] * named]]
    for entry in entries:
        point = entry.point
        values = [point.value, point.capped] if capped else [point.value]
        rows.append([*_labels(entry), *values, *map(point.quantiles.get, levels), *_origin(entry)])
        rows[-1] += [entry.forecast.explanation.get("scenario")] * named
    return rows


def bid_table(entries: Sequence[Entry]) -> Rows:
    """One row for each interval that has advice. The last columns are for series with `worth`."""
    any_best = any(entry.bid and entry.bid.best for entry in entries)
    extras = _WITH_WORTH if any_best else ()
    named = any(entry.bid and entry.series.is_advised_later for entry in entries)
    header = [*_LABELS, "side", "price", "fill_probability", *_ORIGIN, *extras]
    rows: list[list[Cell]] = [[*header, *["quantity"] * named]]
    for entry in entries:
        if bid := entry.bid:
            advice: list[Cell] = [entry.side, bid.price, bid.fill_probability]
            figures: list[Cell] = [None] * len(extras)
            if best := bid.best:
                figures = [
                    bid.expected_profit,
                    best.price,
                    best.fill_probability,
                    best.expected_profit,
                ]
            rows.append([*_labels(entry), *advice, *_origin(entry), *figures])
            rows[-1] += [bid.quantity] * named
    return rows


def offer_table(entries: Sequence[Entry]) -> Rows:
    """One row for each interval that has an offer."""
    figures = "energy_mwh", "forecast_mwh", "expected_revenue"
    rows: list[list[Cell]] = [[*_LABELS, "side", *figures, *_ORIGIN[1:]]]
    for entry in (one for one in entries if one.offer):
        offer = [getattr(entry.offer, name) for name in figures]
        rows.append([*_labels(entry), entry.side, *offer, *_origin(entry)[1:]])
    return rows


def joined_table(entries: Sequence[Entry]) -> Rows:
    """One forecast's table, with the further columns of its bids or its offer."""
    rows = forecast_table(entries)
    advice = bid_table(entries) if entries[0].bid else offer_table(entries)
    further = [n for n, heading in enumerate(advice[0]) if heading not in rows[0]]
    by_start = {row[_LABELS.index("start")]: [row[n] for n in further] for row in advice}
    nothing = [None] * len(further)
    joined = [[*row, *by_start.get(row[_LABELS.index("start")], nothing)] for row in rows]
    return joined if len(advice) > 1 else rows


_TABLES = {
    "forecasts": forecast_table,
    "bids": bid_table,
    "offers": offer_table,
    "96-point": day_sheet,
}
_WHY_EMPTY = {
    "bids": "None of these forecasts has bids. Set `bid` for a price series.",
    "offers": "None of these forecasts has offers. Set `offer` for a plant, load or portfolio.",
    "96-point": "The 96-point sheet needs a series with a resolution of an hour or less.",
}


def write_export(entries: Sequence[Entry], path: Path, table: str | None) -> dict[str, int]:
    """Write one table or, in a workbook, by default all. Returns how many rows each has."""
    if path.suffix.lower() not in (".csv", ".xlsx"):
        raise UserError(f"--out should end in .csv or .xlsx, and {path.name} does not.")
    if not entries:
        raise UserError("No forecast matches. Check --series, --product and --day.")
    as_csv = path.suffix.lower() == ".csv"
    names = [table or "forecasts"] if table or as_csv else list(_TABLES)
    plain = [entry for entry in entries if "scenario" not in entry.forecast.explanation]
    tables = {name: _TABLES[name](entries if name == "forecasts" else plain) for name in names}
    sheets = {name: rows for name, rows in tables.items() if len(rows) > 1}
    if not sheets:
        raise UserError(_WHY_EMPTY[names[0]])
    if as_csv:
        write_csv(path, sheets[names[0]])
    else:
        write_workbook(path, sheets)
    return {name: len(rows) - 1 for name, rows in sheets.items()}


def _labels(entry: Entry) -> list[Cell]:
    start, end = _local(entry, entry.point.start), _local(entry, entry.point.end)
    return [entry.series.name, entry.forecast.product, start, end]


def _origin(entry: Entry) -> list[Cell]:
    forecast = entry.forecast
    issued = _local(entry, forecast.issued_at)
    warnings = " ".join(warning.message for warning in entry.warnings) or None
    return [forecast.unit, issued, forecast.revision, forecast.model, forecast.fallback, warnings]


def _local(entry: Entry, moment: datetime) -> str:
    return moment.astimezone(ZoneInfo(entry.series.timezone)).isoformat()
