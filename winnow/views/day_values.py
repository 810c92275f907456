"""A valuation as a calendar, and in words."""

from collections import Counter

import numpy as np

from winnow.schemas.outputs import DayValue, Valuation
from winnow.schemas.series import Series
from winnow.views.charts import BLUE, INK, RED, Chart
from winnow.views.columns import Numbers, Times, Words
from winnow.views.issued import starts_of
from winnow.views.wording import counted, local_day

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
    "quality": "shut out for faulty readings",
    "no_inputs": "without weather",
}


def calendar(valuation: Valuation, series: Series) -> Chart:
    """A row for each month and a cell for each day, coloured by its value."""
    days = [day for day in valuation.samples if day.reason != "too_old"]
    times = Times.of(series, starts_of(days), width=len("YYYY-MM-DD"))
    dates = times.wall.astype("datetime64[s]").astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    listed, row = np.unique(months, return_inverse=True)
    column = (dates - months).astype(int)
    names = [month.item().strftime("%b %Y") for month in listed]
    places = [(int(x) + 1, names[y]) for x, y in zip(column, row, strict=True)]
    worth = [np.nan if day.reason in ("quality", "no_inputs") else day.value for day in days]
    values = Numbers.of(f"Value ({valuation.unit} a year)", np.array(worth, float))
    table = np.full((len(listed), 31), None)
    table[row, column] = values.values
    # Or one ruinous day would leave all the others white.
    reach = float(np.nanquantile(abs(np.array(worth, float)), 0.95)) or 1.0
    cells = {
        "type": "heatmap", "z": table.tolist(), "x0": 1, "y": names, "xgap": 1, "ygap": 1,
        "zmin": -reach, "zmax": reach, "colorscale": [[0, RED], [0.5, "#f1f1ee"], [1, BLUE]],
        "colorbar": {"thickness": 8, "outlinewidth": 0, "xpad": 2},
    }  # fmt: skip
    traces, states = [cells], [_state(day) for day in days]
    for name, symbol in (("Pruned", "x-thin-open"), ("Left out", "circle-open")):
        if own := [place for place, state in zip(places, states, strict=True) if state == name]:
            x, y = zip(*own, strict=True)
            marker = {"symbol": symbol, "color": INK, "size": 6}
            traces.append({"x": x, "y": y, "name": name, "mode": "markers", "marker": marker})
    layout = {
        "height": 80 + 20 * len(listed),
        "showlegend": len(traces) > 1,
        "dragmode": False,
        "xaxis": {"range": [0.5, 31.5], "tickvals": [1, 8, 15, 22, 29], "showgrid": False},
        "yaxis": {"type": "category", "range": [len(listed) - 0.5, -0.5], "showgrid": False},
    }
    note = (
        f"How much lower a year's errors are, in {valuation.unit}, for having trained on each day. "
        "Blue days help and red days hurt."
    )
    columns = times, values, Words("State", states), Words("Reason", [*map(_reason, days)])
    title = "What each training day is worth"
    return Chart(title, note, traces, layout, columns, places, listed_from=0)


def _state(day: DayValue) -> str:
    return "Trained on" if day.kept else "Pruned" if day.reason in _PRUNED else "Left out"


def _reason(day: DayValue) -> str:
    why = "it hurts the forecasts" if day.reason == "low_value" else ""
    why = _OTHER_REASONS.get(day.reason or "", why)
    return ": ".join(filter(None, [why, CAUSE_WORDS.get(day.cause or "")]))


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
            words += f". In a test on held-out days, the loss was {valuation.saving:.1%} lower "
            words += "than with all days kept"
    else:
        words += "; pruning any would not pay"
    others = [f"{reasons[code]} {why}" for code, why in _OTHER_REASONS.items() if reasons[code]]
    return f"{words}." + f" Other days: {', '.join(others)}." * bool(others)


def dated_pruning(valuation: Valuation, series: Series) -> str:
    """The same, after the day on which it was decided."""
    day = local_day(series, int(valuation.issued_at.timestamp()))
    counted_once = " What pruning gains is already part of the saving under Accuracy."
    has_pruned = any(one.reason == "low_value" for one in valuation.samples)
    return f"Valued on {day}. {pruning(valuation)}{counted_once * has_pruned}"
