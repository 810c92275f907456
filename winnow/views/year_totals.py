"""A monthly forecast's totals: of all its months, and of each calendar year that it completes."""

from collections.abc import Iterator

import numpy as np

from winnow.schemas.outputs import Forecast
from winnow.timeline.arrays import Floats
from winnow.timeline.history import History
from winnow.views.issued import quantiles_of, starts_of, values_of
from winnow.views.wording import counted, dates, figure, period

MONTHS_CORRELATE = 0.3
"""The correlation between the errors of two months of one forecast. See docs/figures.md."""


def total_band(quantiles: Floats) -> tuple[float, float]:
    """The band of a total, from the low and the high edge of each month, (months, 2).

    The edges cannot just be added, since not every month will be at its worst.
    """
    half = np.diff(quantiles)[:, 0] / 2
    variance = (1 - MONTHS_CORRELATE) * (half**2).sum() + MONTHS_CORRELATE * half.sum() ** 2
    middle, reach = float(quantiles.sum() / 2), float(np.sqrt(variance))
    return middle - reach, middle + reach


def total_lines(forecast: Forecast, history: History) -> Iterator[str]:
    """`history` is as the forecast knew it."""
    series, grid, points = history.series, history.grid, forecast.points
    starts, values, quantiles = starts_of(points), values_of(points), quantiles_of(points)
    edges = np.c_[quantiles[min(quantiles)], quantiles[max(quantiles)]]
    share, figures = max(quantiles) - min(quantiles), history.delivered.final()

    def total(rows: slice | np.ndarray, known: float = 0) -> str:
        low, high = (figure(known + edge) for edge in total_band(edges[rows]))
        band = f", with an estimated {share:.0%} band of {low} to {high}" * bool(share)
        return f"{figure(known + values[rows].sum())} {forecast.unit}{band}"

    years = grid.month(starts) // 12
    if len(set(years)) > 1:
        yield f"{dates(series, starts[0], starts[-1])} in all: {total(slice(None))}."
    for year in np.unique(years):
        rows = years == year
        known = figures.value[(grid.month(figures.time) // 12 == year) & (figures.time < starts[0])]
        if rows.sum() + len(known) == 12:
            measured = f", of which {counted(len(known), 'month')} measured" * bool(len(known))
            yield f"The year {1970 + year}{measured}: {total(rows, known.sum())}."
        elif year == years[0]:
            lacking = counted(12 - rows.sum() - len(known), "month")
            yield f"The year {1970 + year} has no total, since a figure is lacking for {lacking}."
        else:
            needed = period(series, int(grid.shift(starts[0], 11 - rows.sum())))
            yield f"The whole of {1970 + year} is awaited: it follows the figure for {needed}."
