"""Charts of forecasts and bids against what then happened."""

from collections.abc import Sequence

import numpy as np

from winnow.kinds.registry import kind_of
from winnow.schemas.advice import Bid
from winnow.schemas.durations import DAY, HOUR
from winnow.schemas.outputs import Bids, Offers
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.timeline.history import History
from winnow.trading.bidding import Bidder
from winnow.views.charts import (
    BAND,
    BLUE,
    GREY,
    INK,
    PALETTE,
    RED,
    Chart,
    Trace,
    bars,
    line,
    short,
)
from winnow.views.issued import Issued, last_of_each
from winnow.views.wording import counted

_FIRST_VIEW, _EARLIER_FIGURES, _MOST_WEIGHTS = 10 * DAY, 18, 200
_FEWEST_TO_CALIBRATE = 10


def forecast_chart(issued: Issued, history: History) -> Chart:
    """The last forecast of each interval, its band, and the readings from a little earlier."""
    series, rows = history.series, last_of_each(issued.start)
    starts, readings = issued.start[rows], history.delivered.final().time
    times = np.union1d(
        starts, readings[max(0, readings.searchsorted(starts[0]) - _EARLIER_FIGURES) :]
    )
    times = times[times <= starts[-1]]

    def spread(values: Floats) -> Floats:
        full = np.full(len(times), np.nan)
        full[times.searchsorted(starts)] = values[rows]
        return full

    levels, edge = list(issued.quantiles), {"mode": "lines", "line": {"width": 0}}
    band: list[Trace] = [
        edge
        | {"y": short(spread(issued.quantiles[levels[0]])), "name": "Low", "showlegend": False},
        edge
        | {"y": short(spread(issued.quantiles[levels[-1]])), "fill": "tonexty", "fillcolor": BAND}
        | {"name": f"{levels[-1] - levels[0]:.0%} band"},
    ]
    traces = [
        *(band if len(levels) > 1 else []),
        line("Forecast", spread(issued.value), BLUE),
        line("Actual", history.delivered.at(times, history.as_of), INK),
    ]
    if issued.warned[rows].any():
        traces.append(
            _marks("With a warning", spread(np.where(issued.warned, issued.value, np.nan)))
        )
    note = f"{kind_of(series).measure.unit(series)}, in {series.timezone} time"
    local = history.grid.wall(times)
    return Chart("Forecast and actual", note, traces, _zoomable(local), local)


def horizon_chart(products: Sequence[Issued], history: History) -> Chart | None:
    """The mean error by how long before its interval a forecast was issued.

    A product that reaches less than a day ahead gets a bar for each interval, not for each hour.
    """
    grid, series, traces = history.grid, history.series, []
    kind = kind_of(series)
    for issued, colour in zip(products, PALETTE, strict=False):
        actual, scored = _actual(issued, history)
        start, at = issued.start[scored], issued.issued[scored]
        if grid.months:
            unit, ahead = "months", np.maximum(grid.month(start) - grid.month(at), 0)
        elif kind.schedule.instants:
            unit, ahead = "days", (start - at) // DAY
        else:
            within_a_day = (issued.start - issued.issued).max() < DAY
            step = grid.step if within_a_day else HOUR
            unit, ahead = "hours", (start - at) // step * step / HOUR
        horizons, group = np.unique(ahead, return_inverse=True)
        errors = np.bincount(group, abs(issued.value - actual)[scored]) / np.bincount(group)
        if len(horizons):
            name = issued.product.replace("_", " ").capitalize()
            traces.append(bars(name, errors, colour) | {"x": short(horizons)})
    if not traces:
        return None
    count = sum(len(trace["x"]) for trace in traces)
    axis = {"title": {"text": f"{unit} ahead"}, "type": "category" if count < 8 else "linear"}
    layout = {"xaxis": axis, "bargap": 0.8 if count == 1 else 0.15, "barmode": "overlay"}
    return Chart(
        "Error by horizon", f"mean, in {kind.measure.unit(series)}", traces, layout, wide=False
    )


def calibration_chart(issued: Issued, history: History) -> Chart | None:
    """How often the reading fell below each quantile. A tie, as at 0 MW, counts a half."""
    actual, scored = _actual(issued, history)
    scored &= np.isfinite(list(issued.quantiles.values())).all(axis=0)
    scored &= ~kind_of(history.series).shutdowns.certain(history, issued.start)
    if not scored.any():
        return None
    below = [(np.sign(q - actual)[scored].mean() + 1) / 2 for q in issued.quantiles.values()]
    names = {"x": [f"P{100 * level:g}" for level in issued.quantiles]}
    traces = [
        bars("Promised", list(issued.quantiles), GREY) | names,
        bars("Seen", below, BLUE) | names,
    ]
    note = f"the share of {counted(scored.sum(), 'reading')} below each quantile"
    note += ", too few to judge by" * bool(scored.sum() < _FEWEST_TO_CALIBRATE)
    layout = {"yaxis": {"tickformat": ".0%", "range": [0, 1]}, "barmode": "group"}
    return Chart("Calibration", note, traces, layout, wide=False)


def weights_chart(issued: Issued, history: History) -> Chart:
    """Each model's share of the blend, forecast by forecast. A fallback is no contest."""
    forecasts = [one for one in issued.forecasts if not one.fallback] or issued.forecasts
    forecasts = forecasts[:: -max(1, len(forecasts) // _MOST_WEIGHTS)][::-1]
    newest = forecasts[-1].weights
    names = sorted(
        {name for f in forecasts for name in f.weights}, key=lambda n: (-newest.get(n, 0), n)
    )
    stacked = {"stackgroup": "all", "mode": "lines", "line": {"width": 0}}
    traces = []
    for number, name in enumerate(names):
        colour, shares = PALETTE[number % len(PALETTE)], [f.weights.get(name, 0) for f in forecasts]
        area = stacked | {"name": name, "y": short(shares), "fillcolor": colour}
        traces.append(area if len(forecasts) > 1 else bars(name, shares, colour))
    note = f"now {names[0]}, with {newest[names[0]]:.0%} of the weight"
    layout = {
        "yaxis": {"tickformat": ".0%", "range": [0, 1]},
        "barmode": "stack",
        "showlegend": True,
        "height": 220 if len(names) > 1 else 120,
    }
    times = history.grid.wall([int(forecast.issued_at.timestamp()) for forecast in forecasts])
    return Chart("Which model leads", note, traces, layout, times)


def bids_chart(advice: Sequence[Bids], rules: Bid, history: History) -> Chart:
    """The last bid for each interval, and those that did not fill."""
    points = [point for bids in advice for point in bids.points]
    starts = np.array([int(point.start.timestamp()) for point in points])
    rows = last_of_each(starts)
    bid, price = (
        np.array([p.price for p in points])[rows],
        history.delivered.at(starts[rows], history.as_of),
    )
    missed = np.isfinite(price) & ~Bidder(rules).fills(bid, price).astype(bool)
    traces = [
        line("Bid", bid, BLUE),
        line("Cleared at", price, INK),
        _marks("Not filled", np.where(missed, price, np.nan)),
    ]
    series, local = history.series, history.grid.wall(starts[rows])
    note = f"to {rules.side}, in {kind_of(series).measure.unit(series)}"
    return Chart("Bids and clearing prices", note, traces, _zoomable(local), local)


def offers_chart(advice: Sequence[Offers], history: History) -> Chart:
    """The last offer for each interval, beside the forecast and what was then made or used."""
    points = [point for offers in advice for point in offers.points]
    starts = np.array([int(point.start.timestamp()) for point in points])
    rows, grid = last_of_each(starts), history.grid
    offered, forecast = np.array([(p.energy_mwh, p.forecast_mwh) for p in points])[rows].T
    actual = history.delivered.at(starts[rows], history.as_of) * grid.step / HOUR
    traces = [
        line("Offer", offered, BLUE),
        line("Forecast", forecast, GREY),
        line("Actual", actual, INK),
    ]
    local = grid.wall(starts[rows])
    return Chart("Offers", f"MWh to {advice[-1].side}", traces, _zoomable(local), local)


def _marks(name: str, values: Floats) -> Trace:
    return {
        "name": name,
        "y": short(values),
        "mode": "markers",
        "marker": {"color": RED, "size": 5},
    }


def _actual(issued: Issued, history: History) -> tuple[Floats, Mask]:
    """Each point's reading, and the points that count: those of the gate that have one."""
    actual = history.delivered.at(issued.start, history.as_of)
    return actual, np.isfinite(actual) & (issued.revision == 0)


def _zoomable(local: Ints) -> dict[str, object]:
    """It opens on the last days where all would be a blur, with a slider that a finger can move."""
    if len(local) < 200:
        return {}
    first = max(local[0], min(local[-1] - _FIRST_VIEW, local[-200]))
    view = np.array([first, local[-1]], "datetime64[s]").astype(str).tolist()
    return {"xaxis": {"range": view, "rangeslider": {"thickness": 0.1}}, "height": 350}
