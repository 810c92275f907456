"""A valuation as a calendar, and in words."""

from collections import Counter

import numpy as np

from winnow.schemas.outputs import Valuation
from winnow.timeline.grid import Grid
from winnow.views.charts import BLUE, INK, RED, Chart, short
from winnow.views.wording import counted

_PRUNED = ("low_value", "dropped")
CAUSE_WORDS = {
    "output_cut": "output cut",
    "noisy": "noisy",
    "clock_shifted": "clock shifted",
    "unlike_the_rest": "unlike the rest",
}
_OTHER_REASONS = {
    "dropped": "dropped by the settings",
    "max_days": "past max_days",
    "quality": "shut out for their quality",
    "no_inputs": "without weather",
}


def calendar(valuation: Valuation, grid: Grid) -> Chart:
    """A row for each month and a cell for each day, coloured by its value."""
    days = [day for day in valuation.samples if day.reason != "too_old"]
    dates = grid.day([int(day.start.timestamp()) for day in days]).astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    listed, row = np.unique(months, return_inverse=True)
    column, names = (
        (dates - months).astype(int),
        [month.item().strftime("%b %Y") for month in listed],
    )
    valued = np.array([day.reason not in ("quality", "no_inputs") for day in days])
    values = np.where(valued, np.array([day.value for day in days], float), np.nan)
    table = np.full((len(listed), 31), np.nan)
    table[row, column] = values
    causes = np.full(table.shape, "", object)
    causes[row, column] = [f", {CAUSE_WORDS[day.cause]}" if day.cause else "" for day in days]
    # Or one ruinous day would leave all the others white.
    reach = float(np.nanquantile(abs(values), 0.95)) or 1.0
    cells = {
        "type": "heatmap", "z": short(table), "x0": 1, "y": names, "xgap": 1, "ygap": 1,
        "zmin": -reach, "zmax": reach, "colorscale": [[0, RED], [0.5, "#f1f1ee"], [1, BLUE]],
        "colorbar": {"thickness": 8, "outlinewidth": 0, "xpad": 2}, "hoverongaps": False,
        "text": causes.tolist(), "hovertemplate": "%{x} %{y}: %{z:,}%{text}<extra></extra>",
    }  # fmt: skip
    traces = [cells]
    pruned = np.array([day.reason in _PRUNED for day in days])
    left_out = np.array([not day.kept for day in days]) & ~pruned
    for name, rows, symbol in (
        ("Pruned", pruned, "x-thin-open"),
        ("Left out", left_out, "circle-open"),
    ):
        if rows.any():
            places = {"x": (column[rows] + 1).tolist(), "y": [names[n] for n in row[rows]]}
            marker = {"symbol": symbol, "color": INK, "size": 6}
            traces.append(
                places | {"name": name, "mode": "markers", "marker": marker, "hoverinfo": "skip"}
            )
    layout = {
        "height": 80 + 18 * len(listed),
        "hovermode": "closest",
        "showlegend": len(traces) > 1,
        "xaxis": {"range": [0.5, 31.5], "tickvals": [1, 8, 15, 22, 29], "showgrid": False},
        "yaxis": {"type": "category", "range": [len(listed) - 0.5, -0.5], "showgrid": False},
    }
    note = f"{valuation.unit} of loss saved in a year. Red days hurt"
    return Chart("What each training day is worth", note, traces, layout)


def pruned_for(valuation: Valuation) -> str:
    """How many of the pruned days have each cause, in brackets."""
    causes = Counter(day.cause for day in valuation.samples if day.reason == "low_value")
    named = [f"{count} {CAUSE_WORDS[cause]}" for cause, count in causes.most_common() if cause]
    return f" ({', '.join(named)})" if named else ""


def pruning(valuation: Valuation) -> str:
    """What was pruned, and what that saved."""
    reasons = Counter(day.reason for day in valuation.samples)
    words = f"Trains on {counted(reasons[None], 'day')}"
    if pruned := reasons["low_value"]:
        words += f", and pruned {pruned}{pruned_for(valuation)}"
        if valuation.saving and valuation.saving >= 0.0005:
            words += f". Without them, the loss on held-out days is {valuation.saving:.1%} lower"
    else:
        words += "; pruning any would not pay"
    others = [f"{reasons[code]} {why}" for code, why in _OTHER_REASONS.items() if reasons[code]]
    return f"{words}." + f" Other days: {', '.join(others)}." * bool(others)
