"""What the charts of forecasts over time share: the band, and an axis that marks now."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from winnow.schemas.durations import DAY
from winnow.timeline.arrays import Floats
from winnow.views.charts import BAND, Trace
from winnow.views.columns import Numbers, Times

EARLIER_FIGURES = 18
"""A chart begins with so many readings from before its first forecast."""
_FIRST_VIEW, _FEWEST_IN_VIEW = 10 * DAY, 200


def level_name(level: float) -> str:
    """Such as P10."""
    return f"P{100 * level:g}"


def band_edges(quantiles: Mapping[float, Floats], digits: int) -> list[Numbers]:
    """The outermost quantiles, or nothing where there is only one."""
    edges = zip(("Low", "High"), (min(quantiles), max(quantiles)), strict=True)
    columns = [Numbers.of(f"{name} ({level_name(q)})", quantiles[q], digits) for name, q in edges]
    return columns if len(quantiles) > 1 else []


def band(edges: list[Numbers], share: float) -> list[Trace]:
    """The area between two edges, and a thick stroke where a figure has no neighbour."""
    if not edges:
        return []
    (low, high), name = edges, f"{share:.0%} band"
    bottom, top = (np.asarray(edge.values, float) for edge in edges)
    known = np.r_[False, np.isfinite(bottom), False]
    plain = {"mode": "lines", "line": {"width": 0}, "showlegend": False}
    if not (known[1:] & known[:-1]).any():
        reach = {"array": np.nan_to_num(top - bottom).tolist(), "arrayminus": [0] * len(top)}
        stroke = reach | {"symmetric": False, "color": BAND, "thickness": 14, "width": 0}
        return [plain | {"name": name, "y": low.values, "error_y": stroke}]
    filled = {"fill": "tonexty", "fillcolor": BAND, "showlegend": True}
    return [
        plain | {"name": "Low", "y": low.values},
        plain | filled | {"name": name, "y": high.values},
    ]


def time_layout(times: Times, opens_whole: bool = False) -> dict[str, Any]:
    """It opens on the last days where all would be a blur. chart.js draws the line at now."""
    layout: dict[str, Any] = {"meta": {"over_time": True}, "height": 300}
    if len(local := times.wall) >= _FEWEST_IN_VIEW and not opens_whole:
        first = max(local[0], min(local[-1] - _FIRST_VIEW, local[-_FEWEST_IN_VIEW]))
        view = np.array([first, local[-1]], "datetime64[s]").astype(str).tolist()
        layout["xaxis"] = {"range": view}
    return layout
