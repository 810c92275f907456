"""The 96-point sheet: one row a local day, one column a quarter of an hour."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from itertools import groupby

import numpy as np

from winnow.schemas.durations import DAY, HOUR, MINUTE
from winnow.timeline.grid import Grid
from winnow.views.selection import Entry
from winnow.views.spreadsheets import Cell, Rows

_QUARTER = 15 * MINUTE
_SLICE = 5 * MINUTE
"""Divides a quarter of an hour, and every resolution within a day."""
_ENDS = [
    f"{end // HOUR:02}:{end % HOUR // MINUTE:02}" for end in range(_QUARTER, DAY + 1, _QUARTER)
]
_LABELS = ("series", "product", "figure", "unit", "day")
_NOTES = {
    -1: "Clocks go forward: the skipped quarters are empty",
    1: "Clocks go back: a repeated quarter is the mean of both passes",
}


def day_sheet(entries: Sequence[Entry]) -> Rows:
    """Each quarter is the mean of the newest forecasts over it, or empty if part is missing."""
    rows: list[list[Cell]] = [[*_LABELS, *_ENDS, "note", "warnings"]]
    for (name, product), group in groupby(entries, lambda e: (e.series.name, e.forecast.product)):
        own = list(group)
        grid = Grid.of(own[0].series)
        if grid.months or grid.step % _SLICE:
            continue
        doubts = _doubts(grid, own)
        for figure, values in _figures(own).items():
            labels = [name, product, figure, own[0].forecast.unit]
            rows += ([*labels, *day] for day in _days(grid, values, doubts))
    return rows


def _doubts(grid: Grid, entries: Sequence[Entry]) -> dict[int, dict[str, str]]:
    """For each local day, the newest message of each code that its forecasts warned with."""
    found: dict[int, dict[str, str]] = defaultdict(dict)
    for entry in entries:
        for warning in entry.forecast.warnings:
            found[int(grid.day(int(entry.point.start.timestamp())))][warning.code] = warning.message
    return found


def _figures(entries: Sequence[Entry]) -> dict[str, dict[int, float]]:
    figures: dict[str, dict[int, float]] = defaultdict(dict)
    any_capped = any(entry.point.capped is not None for entry in entries)
    for point, bid in ((entry.point, entry.bid) for entry in entries):
        start = int(point.start.timestamp())
        figures["value"][start] = point.value
        if any_capped:
            figures["capped"][start] = point.value if point.capped is None else point.capped
        if bid:
            figures["bid"][start] = bid.price
            if bid.best:
                figures["best"][start] = bid.best.price
    return figures


def _days(
    grid: Grid, values: dict[int, float], doubts: dict[int, dict[str, str]]
) -> Iterator[list[Cell]]:
    for day in np.unique(grid.day(list(values))).tolist():
        first, end = grid.at([day, day + 1]).tolist()
        slices = np.arange(first, end, _SLICE)
        held = [values.get(start, np.nan) for start in grid.floor(slices).tolist()]
        quarter = grid.wall(slices) % DAY // _QUARTER
        counts = np.bincount(quarter, minlength=len(_ENDS))
        means = np.bincount(quarter, held, len(_ENDS)) / np.where(counts, counts, np.nan)
        cells = [None if np.isnan(mean) else float(f"{mean:.12g}") for mean in means.tolist()]
        note = _NOTES.get(int(np.sign(end - first - DAY)))
        warnings = " ".join(doubts[day].values()) or None
        yield [str(date(1970, 1, 1) + timedelta(day)), *cells, note, warnings]
