"""The report's charts, as Plotly's JSON. Nothing that a user wrote goes into one."""

from typing import Any

import numpy as np

from winnow.models.kinds import KINDS
from winnow.reports.summary import Summary
from winnow.schemas.outputs import Forecast, Point, Valuation
from winnow.steps.history import read_readings
from winnow.store.store import Store
from winnow.timeline.grid import Grid

Chart = list[dict[str, Any]]

_INK, _BLUE, _BAND, _RED = "#1c2430", "#1f6fb2", "rgba(31,111,178,0.18)", "#c2452d"
_POINTS_DRAWN = 1500
_FORECASTS_READ = 3000


def forecast_chart(store: Store, summary: Summary, now: int) -> Chart:
    """The last forecast of each recent interval, its band, and the readings."""
    series, grid = summary.series, Grid.of(summary.series)
    product = KINDS[series.kind].main_product(series).name
    points: dict[int, Point] = {}
    for forecast in store.messages.newest(Forecast, series.name, product, _FORECASTS_READ, now):
        points = {int(point.start.timestamp()): point for point in forecast.points} | points
        if len(points) >= _POINTS_DRAWN:
            break
    if not points:
        return []
    starts = sorted(points)
    end = int(grid.shift(starts[-1], 1))
    actual = read_readings(store, series, starts[0], end, now).at(starts, now)
    bands = [list(points[start].quantiles.values()) for start in starts]
    x = _local(grid, starts)
    edge = {"x": x, "mode": "lines", "line": {"width": 0}, "hoverinfo": "skip"}
    return [
        edge | {"y": [band[0] for band in bands], "showlegend": False},
        edge | {"y": [b[-1] for b in bands], "name": "Band", "fill": "tonexty", "fillcolor": _BAND},
        _line("Forecast", x, [points[start].value for start in starts], _BLUE),
        _line("Actual", x, [None if np.isnan(y) else y for y in actual.tolist()], _INK),
    ]


def value_chart(valuation: Valuation, grid: Grid) -> Chart:
    """A bar for each training day."""
    chart = []
    for name, kept, colour in (("Kept", True, _BLUE), ("Pruned", False, _RED)):
        days = [day for day in valuation.samples if day.kept == kept]
        x = _local(grid, [int(day.start.timestamp()) for day in days])
        y = [day.value for day in days]
        chart.append({"type": "bar", "name": name, "x": x, "y": y, "marker": {"color": colour}})
    return chart


def _line(name: str, x: list[str], y: list[Any], colour: str) -> dict[str, Any]:
    return {"name": name, "x": x, "y": y, "mode": "lines", "line": {"color": colour, "width": 1.3}}


def _local(grid: Grid, times: list[int]) -> list[str]:
    return np.datetime_as_string(grid.wall(times).astype("datetime64[s]"), unit="m").tolist()
