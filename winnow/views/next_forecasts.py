"""The next forecasts as tables for a terminal."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import fmean

from winnow.views.selection import Entry
from winnow.views.wording import local_time

_FORECASTS_SHOWN = 12
_MOST_LEVELS = 5
_MOST_DAYS_IN_FULL = 10


def table_lines(entries: Sequence[Entry]) -> Iterator[str]:
    """For each forecast: what it is, why it may deserve less trust, and a row for each interval."""
    forecasts = [list(own) for _, own in groupby(entries, lambda entry: entry.forecast.id)]
    for own in forecasts[:_FORECASTS_SHOWN]:
        series, forecast = own[0].series, own[0].forecast
        issued = local_time(series, int(forecast.issued_at.timestamp()))
        when = f"as of {issued} {series.timezone}"
        yield f"{series.name}: {forecast.product} {when}, in {forecast.unit}"
        if forecast.fallback:
            yield f"This is a fallback: {forecast.fallback}."
        yield from (f"Warning: {warning.message}" for warning in forecast.warnings)
        is_long = len(forecast.peaks or ()) > _MOST_DAYS_IN_FULL
        if is_long:
            yield "A row for each day. --out writes each interval, with its quantiles."
        rows = _days(own) if is_long else _rows(own)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        yield from ("  ".join(map(str.rjust, row, widths)) for row in rows)
        yield ""
    if len(forecasts) > _FORECASTS_SHOWN:
        yield f"{len(forecasts) - _FORECASTS_SHOWN:,} more are not shown. --out writes them all."


def _rows(entries: list[Entry]) -> list[list[str]]:
    levels, side = list(entries[0].point.quantiles), entries[0].side
    if len(levels) > _MOST_LEVELS:
        levels = [levels[0], levels[len(levels) // 2], levels[-1]]
    style = _style(entries)
    rows = [["start", "value", *(f"q{q}" for q in levels), *[f"{side} at", "fills"] * bool(side)]]
    for series, _, point, _, bid in entries:
        figures = [format(x, style) for x in (point.value, *(point.quantiles[q] for q in levels))]
        advice = [f"{bid.price:.8g}", f"{bid.fill_probability:.0%}"] if bid else []
        rows.append([local_time(series, int(point.start.timestamp())), *figures, *advice])
    return rows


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
