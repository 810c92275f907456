"""A chart: Plotly's JSON, and a table of the same figures, from which a pointer's text comes."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from winnow.views.columns import Column, Numbers, Words, rows_of

Trace = dict[str, Any]

INK, BLUE, RED, GREY, ORANGE = "#1c2430", "#1f6fb2", "#c2452d", "#9aa5b3", "#d97f12"
BAND = "rgba(31,111,178,0.18)"
PALETTE = (BLUE, ORANGE, "#3a8a4d", "#8a5fb0", "#2aa3a3", RED)


@dataclass(frozen=True)
class Chart:
    """The title and the note, which says how to read it, are shown as text above it."""

    title: str
    note: str
    traces: list[Trace]
    """One without an `x` is drawn along the first column."""
    layout: dict[str, Any] = field(default_factory=dict)
    columns: Sequence[Column] = ()
    """Its table. Without any, that has a row for each point of each trace."""
    places: list[tuple[Any, Any]] | None = None
    """Each row's x and y, where the first column is not the x axis."""
    axes: tuple[str, str] = ("x", "y")
    """The headings of that table's figures."""
    wide: bool = True
    listed_from: int | None = None
    """The first row that the page lists at once. With None, the table opens on request."""
    unlisted: int = 0
    """So many of the last columns are too wide for that list."""

    def rows(self) -> list[tuple[str, ...]]:
        """The headings and the rows that the page lists at once."""
        return rows_of(self.columns[: len(self.columns) - self.unlisted], self.listed_from or 0)

    def data(self) -> dict[str, Any]:
        """What chart.js draws. A trace of a column's figures gives only that column's number."""
        columns, places = (
            (self.columns, self.places) if self.columns else _listed(self.traces, *self.axes)
        )
        # `line` and `bars` take a column's very list, by which it is found again here.
        numbers = {id(c.values): n for n, c in enumerate(columns) if isinstance(c, Numbers)}
        traces = [dict(trace) for trace in self.traces]
        for trace in traces:
            if "y" in trace:
                trace["y"] = numbers.get(id(trace["y"]), trace["y"])
            if "name" in trace:  # It may be a user's, and Plotly reads markup.
                trace["name"] = escape(trace["name"], quote=False)
        table = [column.data() for column in columns]
        return {"traces": traces, "layout": self.layout, "columns": table, "places": places}


def _listed(
    traces: list[Trace], across: str, up: str
) -> tuple[list[Column], list[tuple[Any, Any]]]:
    """The points of a box have no x, and stand at its name."""
    points = [
        (trace["name"], x, y)
        for trace in traces
        for x, y in zip(
            trace.get("x") or [trace["name"]] * len(trace["y"]), trace["y"], strict=True
        )
        if y is not None
    ]
    columns: list[Column] = [
        Words("Name", [name for name, _, _ in points]),
        Words(across, ["" if x == name else str(x) for name, x, _ in points]),
        Numbers.of(up, [y for _, _, y in points]),
    ]
    return columns, [(x, y) for _, x, y in points]


def short(values: ArrayLike) -> list[Any]:
    """Rounded as in a table, with null for what is missing."""
    return Numbers.of("", values).values


def line(column: Numbers, colour: str, name: str = "", dash: str = "solid") -> Trace:
    """With markers where the points are few or scattered, since one on its own would not show."""
    known = np.r_[False, np.isfinite(np.asarray(column.values, float)), False]
    few, alone = len(column.values) <= 60, known[1:-1] & ~known[:-2] & ~known[2:]
    return {
        "name": name or column.heading,
        "y": column.values,
        "mode": "lines+markers" if few or alone.sum() > 0.02 * known.sum() else "lines",
        "line": {"color": colour, "width": 1.6, "dash": dash},
        "marker": {"size": 5 if few else 3},
    }


def bars(column: Numbers, colour: str) -> Trace:
    """One bar for each figure."""
    return {"type": "bar", "name": column.heading, "y": column.values, "marker": {"color": colour}}


def marks(name: str, values: ArrayLike) -> list[Trace]:
    """A red dot on each figure that is not NaN, or no trace where there is none."""
    dots = {"name": name, "y": short(values), "mode": "markers"}
    marker = {"color": RED, "size": 5}
    return [dots | {"marker": marker}] if np.isfinite(values).any() else []
