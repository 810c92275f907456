"""The next forecasts as tables for a terminal."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import fmean

from winnow.schemas.outputs import Forecast
from winnow.views.selection import Entry
from winnow.views.wording import local_time, zoned_time

_FORECASTS_SHOWN = 12
_MOST_LEVELS = 5
_MOST_DAYS_IN_FULL = 10


def table_lines(entries: Sequence[Entry], scenarios: Sequence[Entry] = ()) -> Iterator[str]:
    """For each forecast: what it is, why it may deserve less trust, and a row for each interval."""
    forecasts = sorted(_by_forecast(entries), key=lambda own: not own[0].series.members)
    others = _by_forecast(scenarios)
    for own in forecasts[:_FORECASTS_SHOWN]:
        series, forecast = own[0].series, own[0].forecast
        when = f"as of {zoned_time(series, int(forecast.issued_at.timestamp()))}"
        yield f"{series.name}: {forecast.product} {when}, in {forecast.unit}"
        if forecast.fallback:
            yield f"This is a fallback: {forecast.fallback}."
        yield from (f"Warning: {warning.message}" for warning in own[0].warnings)
        if plans := forecast.explanation.get("plans"):
            yield f"It follows the planned {', '.join(plans)}."
        beside = {
            other.explanation["scenario"]: other
            for other in (rows[0].forecast for rows in others)
            if (other.series, other.product) == (series.name, forecast.product)
        }
        for name, other in beside.items():
            new = (warning for warning in other.warnings if warning not in forecast.warnings)
            yield from (f"Warning for {name}: {warning.message}" for warning in new)
        if is_long(forecast):
            yield "A row for each day. --out writes each interval, with its quantiles."
        rows = _days(own) if is_long(forecast) else _rows(own, beside)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        yield from ("  ".join(map(str.rjust, row, widths)) for row in rows)
        yield ""
    if len(forecasts) > _FORECASTS_SHOWN:
        yield f"{len(forecasts) - _FORECASTS_SHOWN:,} more are not shown. --out writes them all."


def is_long(forecast: Forecast) -> bool:
    """Whether it is so long that a table should have a row for each day."""
    return len(forecast.peaks) > _MOST_DAYS_IN_FULL


def _by_forecast(entries: Sequence[Entry]) -> list[list[Entry]]:
    return [list(own) for _, own in groupby(entries, lambda entry: entry.forecast.id)]


def _rows(entries: list[Entry], scenarios: dict[str, Forecast]) -> list[list[str]]:
    levels = list(entries[0].point.quantiles)
    if len(levels) > _MOST_LEVELS:
        levels = [levels[0], levels[len(levels) // 2], levels[-1]]
    style = _style(entries)
    rows = [["start", "value", *(f"q{q}" for q in levels), *_advice(entries[0]), *scenarios]]
    others = [{point.start: point.value for point in one.points} for one in scenarios.values()]
    for entry in entries:
        point = entry.point
        figures = [format(x, style) for x in (point.value, *(point.quantiles[q] for q in levels))]
        beside = [format(own.get(point.start, math.nan), style) for own in others]
        start = local_time(entry.series, int(point.start.timestamp()))
        rows.append([start, *figures, *_advice(entry).values(), *beside])
    if entries[0].series.resolution == "1mo" and entries[0].series.bid is None and len(entries) > 1:
        totals = [
            sum(entry.point.value for entry in entries),
            *(sum(own.values()) for own in others),
        ]
        first, *rest = (format(total, style) for total in totals)
        rows.append(["total", first, *[""] * len(levels), *rest])
    return rows


def _advice(entry: Entry) -> dict[str, str]:
    """The cells of its bid or offer, by their headings."""
    if offer := entry.offer:
        revenue = "" if offer.expected_revenue is None else f"{offer.expected_revenue:,.0f}"
        return {f"{entry.side} MWh": f"{offer.energy_mwh:,.2f}", "revenue": revenue}
    if not (bid := entry.bid):
        return {}
    cells = {f"{entry.side} at": f"{bid.price:.8g}", "fills": f"{bid.fill_probability:.0%}"}
    quantity = "" if bid.quantity is None else f"{bid.quantity:,.2f}"
    return cells | ({"MWh": quantity} if entry.series.is_advised_later else {})


def _days(entries: list[Entry]) -> list[list[str]]:
    rows, style = [["day", "mean", "peak", "at"]], _style(entries)
    points = [
        (*local_time(entry.series, int(entry.point.start.timestamp())).split(), entry.point.value)
        for entry in entries
    ]
    for day, group in groupby(points, lambda point: point[0]):
        _, clocks, values = zip(*group, strict=True)
        figures = [format(x, style) for x in (fmean(values), max(values))]
        rows.append([day, *figures, clocks[values.index(max(values))]])
    return rows


def _style(entries: list[Entry]) -> str:
    largest = max(abs(entry.point.value) for entry in entries)
    return f",.{0 if largest >= 10_000 else 2 if largest >= 1 else 4}f"
