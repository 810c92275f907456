"""Charts of past forecasts against what then happened."""

from collections.abc import Sequence

import numpy as np

from winnow.kinds.registry import kind_of
from winnow.schemas.durations import DAY, HOUR
from winnow.schemas.outputs import Forecast
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.timeline.history import History
from winnow.views.charts import BLUE, GREY, INK, PALETTE, RED, Chart, bars, line, marks
from winnow.views.columns import Numbers, Times, Words, decimals
from winnow.views.issued import Issued, last_of_each
from winnow.views.time_charts import EARLIER_FIGURES, band, band_edges, level_name, time_layout
from winnow.views.wording import counted, dates, figure, in_words, local_time

_MOST_WEIGHTS, _WORST_DAYS = 200, 3
_FEWEST_TO_CALIBRATE = 10


def forecast_chart(issued: Issued, history: History) -> Chart:
    """The last forecast of each interval, its band, and the readings from a little earlier."""
    series, rows = history.series, last_of_each(issued.start)
    starts, readings = issued.start[rows], history.delivered.final().time
    earlier = readings[max(0, readings.searchsorted(starts[0]) - EARLIER_FIGURES) :]
    times = np.union1d(starts, earlier[earlier <= starts[-1]])
    places = times.searchsorted(starts)

    def spread(values: Floats) -> Floats:
        full = np.full(len(times), np.nan)
        full[places] = values[rows]
        return full

    def of_each(words: list[str]) -> list[str]:
        full = np.full(len(times), "", object)
        full[places] = np.array(words, object)[issued.forecast[rows]]
        return full.tolist()

    unit, value = kind_of(series).measure.unit(series), spread(issued.value)
    reading = history.delivered.at(times, history.as_of)
    digits, clock = decimals(np.r_[value, reading]), Times.of(series, times)
    forecast = Numbers.of(f"Forecast ({unit})", value, digits)
    actual = Numbers.of(f"Actual ({unit})", reading, digits)
    edges = band_edges({q: spread(own) for q, own in issued.quantiles.items()}, digits)
    sent = [local_time(series, int(one.issued_at.timestamp())) for one in issued.forecasts]
    doubts = of_each([_doubts(one) for one in issued.forecasts])
    fell_back = np.array(of_each([one.fallback or "" for one in issued.forecasts])) != ""
    traces = [
        *band(edges, max(issued.quantiles) - min(issued.quantiles)),
        line(forecast, BLUE, "Forecast"),
        line(actual, INK, "Actual"),
        *marks(
            "Fallback or warning" if fell_back.any() else "With a warning",
            np.where(np.array(doubts) != "", value, np.nan),
        ),
    ]
    note = f"In {unit}. The dark line should mostly run inside the band."
    layout = time_layout(clock)
    if worst := _worst_days(history, times, abs(value - reading)):
        names = [dates(series, times[row], times[row]) for row, _ in worst]
        missed = (f"{name} ({figure(miss)})" for name, (_, miss) in zip(names, worst, strict=True))
        note += f" The largest mean errors: {', '.join(missed)}."
        layout["annotations"] = [
            {"x": local_time(series, times[row]), "y": max(value[row], reading[row]), "text": name}
            | {"font": {"color": RED, "size": 11}, "arrowcolor": RED, "arrowwidth": 1}
            | {"ax": 0, "ay": -14 * (1 + rank), "bgcolor": "rgba(255,255,255,0.8)"}
            for rank, (name, (row, _)) in enumerate(zip(names, worst, strict=True))
        ]
    columns = Words("Issued", of_each(sent)), Words("Doubts", doubts)
    return Chart(
        "Forecast and actual", note, traces, layout, [clock, forecast, *edges, actual, *columns]
    )


def horizon_chart(products: Sequence[Issued], history: History) -> Chart | None:
    """The mean error by how long before its interval a forecast was issued.

    A product that reaches less than a day ahead gets a bar for each interval, not for each hour.
    """
    grid, series, errors = history.grid, history.series, {}
    kind = kind_of(series)
    for issued in products:
        actual, scored = _actual(issued, history)
        start, at = issued.start[scored], issued.issued[scored]
        if grid.months:
            unit, ahead = "Months", np.maximum(grid.month(start) - grid.month(at), 0)
        elif kind.schedule.instants:
            unit, ahead = "Days", (start - at) // DAY
        else:
            within_a_day = (issued.start - issued.issued).max() < DAY
            step = grid.step if within_a_day else HOUR
            unit, ahead = "Hours", (start - at) // step * step / HOUR
        horizons, group = np.unique(ahead, return_inverse=True)
        means = np.bincount(group, abs(issued.value - actual)[scored]) / np.bincount(group)
        if len(horizons):
            errors[in_words(issued.product)] = dict(zip(horizons.tolist(), means, strict=True))
    if not errors:
        return None
    every = sorted({horizon for own in errors.values() for horizon in own})
    columns = [
        Numbers.of(name, [own.get(h, np.nan) for h in every]) for name, own in errors.items()
    ]
    axis = {"title": {"text": f"{unit} ahead"}, "type": "category" if len(every) < 8 else "linear"}
    return Chart(
        "Error by horizon",
        f"The mean error in {kind.measure.unit(series)}, by how far ahead the forecast looked.",
        [bars(column, colour) for column, colour in zip(columns, PALETTE, strict=False)],
        {"xaxis": axis, "bargap": 0.8 if len(every) == 1 else 0.15, "barmode": "overlay"},
        [Numbers.exact(f"{unit} ahead", np.round(every, 2)), *columns],
        wide=False,
    )


def calibration_chart(issued: Issued, history: History) -> Chart | None:
    """How often the reading fell below each quantile. A tie, as at 0 MW, counts a half."""
    actual, scored = _actual(issued, history)
    scored &= np.isfinite(list(issued.quantiles.values())).all(axis=0)
    scored &= ~kind_of(history.series).shutdowns.certain(history, issued.start)
    if not scored.any():
        return None
    below = [(np.sign(q - actual)[scored].mean() + 1) / 2 for q in issued.quantiles.values()]
    promised = Numbers.shares("Promised", list(issued.quantiles), 1)
    seen = Numbers.shares("Seen", below, 1)
    note = f"The share of {counted(scored.sum(), 'reading')} below each quantile, "
    too_few = scored.sum() < _FEWEST_TO_CALIBRATE
    note += "which are too few to judge by." if too_few else "which should be the promised one."
    return Chart(
        "Calibration",
        note,
        [bars(promised, GREY), bars(seen, BLUE)],
        {"yaxis": {"ticksuffix": "%", "range": [0, 100]}, "barmode": "group"},
        [Words("Quantile", list(map(level_name, issued.quantiles))), promised, seen],
        wide=False,
    )


def weights_chart(issued: Issued, history: History) -> Chart:
    """Each model's share of the blend, forecast by forecast."""
    forecasts = issued.forecasts[:: -max(1, len(issued.forecasts) // _MOST_WEIGHTS)][::-1]
    newest = forecasts[-1]
    names = sorted(
        {name for f in forecasts for name in f.weights},
        key=lambda name: (-newest.weights.get(name, 0), name),
    )
    columns = [Numbers.shares(n, [f.weights.get(n, 0) for f in forecasts], 1) for n in names]
    stacked = {"stackgroup": "all", "mode": "lines", "line": {"width": 0}}
    traces = []
    for number, column in enumerate(columns):
        colour = PALETTE[number % len(PALETTE)]
        area = stacked | {"name": column.heading, "y": column.values, "fillcolor": colour}
        traces.append(area if len(forecasts) > 1 else bars(column, colour))
    note = "The models that erred least lately get the most weight. "
    note += f"In the newest forecast {names[0]} has {newest.weights[names[0]]:.0%}"
    note += f", and that forecast is a fallback: {newest.fallback}." if newest.fallback else "."
    layout = {
        "yaxis": {"ticksuffix": "%", "range": [0, 100]},
        "barmode": "stack",
        "showlegend": True,
        "height": 220 if len(names) > 1 else 140,
    }
    sent = [int(forecast.issued_at.timestamp()) for forecast in forecasts]
    times = Times.of(history.series, sent, "Issued", len("YYYY-MM-DD HH:MM"))
    fallbacks = Words("Fallback", [forecast.fallback or "" for forecast in forecasts])
    return Chart("Which model leads", note, traces, layout, [times, *columns, fallbacks])


def _doubts(forecast: Forecast) -> str:
    codes = [warning.code.replace("_", " ") for warning in forecast.warnings]
    return ", ".join(["fallback"] * bool(forecast.fallback) + codes)


def _worst_days(history: History, times: Ints, errors: Floats) -> list[tuple[int, float]]:
    """For the days with the largest mean error, worst first: the worst row, and that mean."""
    rows = np.flatnonzero(np.isfinite(errors))
    days, day = np.unique(history.grid.day(times[rows]), return_inverse=True)
    if len(days) <= _WORST_DAYS:
        return []
    means = np.bincount(day, errors[rows]) / np.bincount(day)
    worst = [number for number in np.argsort(-means)[:_WORST_DAYS] if means[number]]
    return [(int(rows[np.where(day == n, errors[rows], -1).argmax()]), means[n]) for n in worst]


def _actual(issued: Issued, history: History) -> tuple[Floats, Mask]:
    """Each point's reading, and the points that count: those of the gate that have one."""
    actual = history.delivered.at(issued.start, history.as_of)
    return actual, np.isfinite(actual) & (issued.revision == 0)
