"""A forecast in one sentence, and what is still awaited."""

from statistics import fmean

import numpy as np

from winnow.kinds.registry import kind_of
from winnow.schemas.outputs import Forecast
from winnow.schemas.series import Series
from winnow.timeline.grid import Grid
from winnow.timeline.history import History
from winnow.views.issued import starts_of
from winnow.views.wording import adds_up, dates, figure, period, zoned_time


def covered(series: Series, forecast: Forecast) -> str:
    """The days, months or years of a forecast that has points."""
    first, last = (int(forecast.points[n].start.timestamp()) for n in (0, -1))
    return dates(series, first, last)


def gist(series: Series, forecast: Forecast) -> str:
    """Its one figure, its total or its mean."""
    values = [point.value for point in forecast.points]
    if len(values) == 1:
        return f"{figure(values[0])} {forecast.unit}"
    if adds_up(series):
        return f"{figure(sum(values))} {forecast.unit} in all"
    return f"a mean of {figure(fmean(values))} {forecast.unit}"


def headline(series: Series, forecast: Forecast) -> str:
    """The gist, with the band of a single figure, or the highest of many."""
    top = max(forecast.points, key=lambda point: point.value)
    if len(forecast.points) > 1:
        when = period(series, int(top.start.timestamp()))
        more = f". The highest is {figure(top.value)} {forecast.unit}, at {when}"
        if forecast.unit == "MW":
            hours = (top.end - top.start).total_seconds() / 3600
            energy = hours * sum(point.value for point in forecast.points)
            more = f", which makes {figure(energy)} MWh{more}"
            if any(point.capped is not None for point in forecast.points):
                taken = hours * sum(
                    p.value if p.capped is None else p.capped for p in forecast.points
                )
                more += f". Under the announced curtailment the grid takes {figure(taken)} MWh"
    else:
        levels, edges = [*map(float, top.quantiles)], [*map(figure, top.quantiles.values())]
        chance = f", and {levels[-1] - levels[0]:.0%} likely between {edges[0]} and {edges[-1]}"
        more = chance * (len(levels) > 1)
    return f"{covered(series, forecast)}: {gist(series, forecast)}{more}."


def awaited(history: History, forecast: Forecast | None) -> str | None:
    """What the next forecast waits for, where this one has nothing about the time ahead."""
    series, now, product = (
        history.series,
        history.as_of,
        kind_of(history.series).schedule.main_product,
    )
    last = forecast.points[-1] if forecast and forecast.points else None
    is_monthly_round = kind_of(series).schedule.instants and series.resolution
    is_running = product.has_gates(series) or is_monthly_round
    is_ahead = last and (last.end if is_running else last.start).timestamp() > now
    # A market's prices come out before their day.
    is_known = last and np.isfinite(history.delivered.at(starts_of([last]), now)[0])
    if is_ahead and not is_known:
        return None
    if (gate := product.next_gate(series, now)) is not None:
        over = (
            "The market has cleared for this forecast. "
            if is_ahead
            else "This forecast's time has passed. "
        )
        return f"{over if last else ''}The next forecast is awaited at {zoned_time(series, gate)}."
    if kind_of(series).schedule.instants:
        closed = (
            f"The round of {covered(series, forecast)} has closed. " if forecast and last else ""
        )
        wanted = "this one's result" if series.resolution and last else "its announcement"
        return f"{closed}The next round is awaited: its forecast follows {wanted}."
    if last is None:
        return "A forecast is awaited: it follows the next figure that comes in."
    start = int(last.start.timestamp())
    following = period(series, int(Grid.of(series).shift(start, 1)))
    needed = period(series, int(forecast.points[0].start.timestamp())) if forecast else ""
    return f"The forecast for {following} is awaited: it follows the figure for {needed}."
