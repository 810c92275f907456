"""What is next: a product's newest forecast and its advice, as a chart, a table and a download."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from winnow.forecaster.guard.reference import is_within_a_day
from winnow.schemas.durations import DAY, HOUR
from winnow.schemas.outputs import Bids, Forecast, Offers
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats
from winnow.timeline.grid import Grid
from winnow.timeline.history import History
from winnow.views.advice import bid_columns, curve_column, offer_columns
from winnow.views.charts import BLUE, GREY, INK, ORANGE, RED, Chart, line
from winnow.views.columns import Column, Numbers, Times, decimals, runs
from winnow.views.export import joined_table
from winnow.views.headlines import covered, headline
from winnow.views.issued import quantiles_of, starts_of, values_of
from winnow.views.next_forecasts import is_long
from winnow.views.selection import Entry, Selection, entries_of
from winnow.views.spreadsheets import Rows, as_text
from winnow.views.time_charts import EARLIER_FIGURES, band, band_edges, time_layout
from winnow.views.usual import Usual
from winnow.views.wording import counted, figure, in_words, on_own_clock, zoned_time


@dataclass(frozen=True)
class Upcoming:
    """One forecast that has points."""

    title: str
    issued_at: int
    issued: str
    """The same in words."""
    lines: list[str]
    warnings: list[str]
    chart: Chart
    download: dict[str, Any]
    """A file's name and its columns, for table.js."""

    @classmethod
    def of(
        cls, forecast: Forecast, advice: Bids | Offers | None, history: History, usual: Usual | None
    ) -> "Upcoming":
        """`advice` is what went with this forecast."""
        series, advised = history.series, [advice] if advice else []
        if is_long(forecast):
            chart, warnings = _by_day(forecast, series), forecast.warnings
            rows: Rows = [[c.heading for c in chart.columns], *_plain_rows(chart)]
        else:
            entries = entries_of([forecast], advised, Selection({series.name: series}))
            chart, warnings = _by_interval(entries, history, usual), entries[0].warnings
            rows = joined_table(entries)
        issued = f"Issued {zoned_time(series, issued_at := int(forecast.issued_at.timestamp()))}"
        issued += f", revision {forecast.revision}" * bool(forecast.revision)
        stem = re.sub(r"\W+", "_", series.name).strip("_")[:80] or "series"
        name = f"{stem}-{forecast.product}-{covered(series, forecast).split()[0]}.csv"
        return cls(
            in_words(forecast.product),
            issued_at,
            issued,
            [headline(series, forecast), *(_advice_line(one, forecast) for one in advised)],
            [
                *[f"This is a fallback: {forecast.fallback}."] * bool(forecast.fallback),
                *(on_own_clock(series, warning.message) for warning in warnings),
            ],
            chart,
            {"name": name, "columns": [runs(map(as_text, c)) for c in zip(*rows, strict=True)]},
        )


def _advice_line(advice: Bids | Offers, forecast: Forecast) -> str:
    if isinstance(advice, Offers):
        offered = sum(point.energy_mwh for point in advice.points)
        beyond = offered - sum(point.forecast_mwh for point in advice.points)
        is_curtailed = any(point.capped is not None for point in forecast.points)
        against = "what the grid will take" if is_curtailed else "the forecast"
        gap = "a gap" if advice.edge else "no gap"
        return (
            f"Offer to {advice.side} {figure(offered)} MWh in all, which is {figure(abs(beyond))} "
            f"MWh {'more' if beyond >= 0 else 'less'} than {against}. The day-ahead and imbalance "
            f"prices have shown {gap} that can be foreseen."
        )
    prices, chances, *_ = bid_columns(advice.points, advice.side, forecast.unit)
    if len(advice.points) == 1:
        price, chance = prices.cells()[0], chances.cells()[0]
        return f"Bid to {advice.side} at {price} {forecast.unit}. Its chance to fill is {chance}."
    ends = dict.fromkeys(figure(end(point.price for point in advice.points)) for end in (min, max))
    bids = counted(len(advice.points), "bid")
    return f"{bids} to {advice.side}, at {' to '.join(ends)} {forecast.unit}."


def _by_interval(entries: list[Entry], history: History, usual: Usual | None) -> Chart:
    series, unit, points = history.series, entries[0].forecast.unit, [e.point for e in entries]
    times = starts = starts_of(points)
    if not is_within_a_day(history):
        earlier = history.delivered.final().time
        times = np.r_[earlier[earlier < starts[0]][-EARLIER_FIGURES:], starts]
    before = len(times) - len(starts)

    def padded(values: Any) -> Floats:
        return np.r_[np.full(before, np.nan), np.array(values, float)]

    value, clock = padded(values_of(points)), Times.of(series, times)
    quantiles = {level: padded(own) for level, own in quantiles_of(points).items()}
    digits = decimals(np.r_[value, *quantiles.values()])
    forecast, edges = Numbers.of(f"Forecast ({unit})", value, digits), band_edges(quantiles, digits)
    capped = Numbers.of("Under curtailment", padded([point.capped for point in points]), digits)
    actual = Numbers.of("Actual", history.delivered.at(times, history.as_of), digits)
    normal = Numbers.of("Usual", padded(usual.values if usual else np.nan * starts), digits)
    lines = [line(normal, GREY, dash="dot"), line(actual, INK), line(forecast, BLUE, "Forecast")]
    lines.append(line(capped, RED, dash="dash"))
    advice: list[Numbers] = []
    curves: list[Column] = []
    if isinstance(sent := entries[0].advice, Bids):
        bids = [None] * before + [entry.bid for entry in entries]
        advice, curves = bid_columns(bids, sent.side, unit), [curve_column(bids)]
        lines.append(line(advice[0], ORANGE, "Bid"))
    elif sent:
        advice = offer_columns([None] * before + [e.offer for e in entries], sent.side, series)
        power = np.array(advice[0].values, float) * HOUR / history.grid.step
        lines.append(line(Numbers.of("Offer", power), ORANGE))
    share = max(quantiles) - min(quantiles)
    traces = [
        *band(edges, share),
        *(trace for trace in lines if any(y is not None for y in trace["y"])),
    ]
    layout = time_layout(clock, opens_whole=True)
    columns = clock, *advice, forecast, *edges, capped, normal, actual, *curves
    note = f"The outcome is {share:.0%} likely to lie in the shaded band." * bool(edges)
    title = f"The forecast, in {unit}"
    return Chart(title, note, traces, layout, columns, listed_from=before, unlisted=len(curves))


def _by_day(forecast: Forecast, series: Series) -> Chart:
    """Weeks of intervals are too many to read."""
    grid, unit = Grid.of(series), forecast.unit
    starts, values = starts_of(forecast.points), values_of(forecast.points)
    days, first, counts = np.unique(grid.day(starts), return_index=True, return_counts=True)
    peak = Numbers.of(f"Peak ({unit})", np.maximum.reduceat(values, first))
    mean = Numbers.of(f"Mean ({unit})", np.add.reduceat(values, first) / counts, peak.digits)
    clock = Times.of(series, grid.at(days, DAY // 2), width=len("YYYY-MM-DD"))
    note = "A row for each day. `winnow export` writes each interval, with its quantiles."
    traces = [line(peak, ORANGE, "Peak"), line(mean, BLUE, "Mean")]
    return Chart(f"The forecast, in {unit}", note, traces, {}, (clock, mean, peak), listed_from=0)


def _plain_rows(chart: Chart) -> Rows:
    cells = (c.values if isinstance(c, Numbers) else c.cells() for c in chart.columns)
    return list(zip(*cells, strict=True))
