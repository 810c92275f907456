"""A chart, as Plotly's JSON. Nothing that a user wrote goes into one: Plotly reads markup."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from winnow.timeline.arrays import Ints

Trace = dict[str, Any]

INK, BLUE, RED, GREY = "#1c2430", "#1f6fb2", "#c2452d", "#b9c2cd"
BAND = "rgba(31,111,178,0.18)"
PALETTE = (BLUE, "#e0912f", "#3a8a4d", "#8a5fb0", "#2aa3a3", RED)


@dataclass(frozen=True)
class Chart:
    """The title and note are shown as text, above it."""

    title: str
    note: str
    traces: list[Trace]
    layout: dict[str, Any] = field(default_factory=dict)
    times: Ints | None = None
    """Local times in seconds, which every trace without an `x` shares."""
    wide: bool = True

    def data(self) -> dict[str, Any]:
        """What page.js draws. Times go as steps in minutes, which take a fifth of the room."""
        steps = [] if self.times is None else np.diff(self.times // 60, prepend=0).tolist()
        return {"traces": self.traces, "layout": self.layout, "steps": steps}


def short(values: ArrayLike) -> list[Any]:
    """To five digits of the largest, with null for what is missing."""
    values = np.asarray(values, float)
    known = np.isfinite(values)
    digits = 4 - int(np.log10(abs(values[known]).max(initial=0) or 1) // 1)
    return np.where(known, values.round(digits), None).tolist()  # type: ignore[call-overload]


def line(name: str, y: ArrayLike, colour: str) -> Trace:
    """With markers where the points are few or scattered, since one on its own would not show."""
    known = np.r_[False, np.isfinite(np.asarray(y, float)), False]
    few, alone = np.size(y) <= 60, known[1:-1] & ~known[:-2] & ~known[2:]
    return {
        "name": name,
        "y": short(y),
        "mode": "lines+markers" if few or alone.sum() > 0.02 * known.sum() else "lines",
        "line": {"color": colour, "width": 1.4},
        "marker": {"size": 6 if few else 3},
    }


def bars(name: str, y: ArrayLike, colour: str) -> Trace:
    """One bar for each value."""
    return {"type": "bar", "name": name, "y": short(y), "marker": {"color": colour}}
