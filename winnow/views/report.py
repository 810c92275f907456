"""The report: the fleet, and then each series."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from winnow.forecaster.history import read_truth
from winnow.kinds.registry import kind_of
from winnow.schemas.open_meteo import CREDIT
from winnow.schemas.outputs import Bids, DeadLetter, Forecast, Offers, moment
from winnow.schemas.settings import Weather
from winnow.store.store import Store
from winnow.timeline.grid import Grid
from winnow.timeline.history import History
from winnow.views import accuracy
from winnow.views.charts import Chart
from winnow.views.day_values import calendar
from winnow.views.issued import Issued, recent
from winnow.views.overview import Overview
from winnow.views.page import render
from winnow.views.quality import quality_chart, quality_lines, unusable, warning_lines
from winnow.views.summary import Summary

_POINTS_IN_ALL, _FEWEST_POINTS, _MOST_POINTS = 300_000, 300, 20_000
"""A large fleet has fewer points for each series, so that its page stays small."""
_POINTS_FOR_A_LETTER = 10
"""A series' dead letters are read up to a tenth of its points, so a large fleet's stay few."""


@dataclass(frozen=True)
class Section:
    """One series' part of the page."""

    summary: Summary
    charts: list[Chart]
    quality: list[str]
    quality_chart: Chart | None

    @property
    def months(self) -> list[str]:
        """Those of its newest forecast, for the table that explains a monthly one."""
        points = self.summary.forecast.points if self.summary.forecast else []
        months = Grid.of(self.summary.series).month([int(p.start.timestamp()) for p in points])
        return months.astype("datetime64[M]").astype(str).tolist()


def write_report(
    store: Store, summaries: Sequence[Summary], path: Path, weather: Weather | None = None
) -> None:
    """Write the report on the store as it stood when these were made. It credits `weather`."""
    points = min(max(_POINTS_IN_ALL // len(summaries), _FEWEST_POINTS), _MOST_POINTS)
    sections = [_section(store, summary, points) for summary in summaries]
    render(
        "report.html",
        path,
        title="winnow report",
        now=f"{moment(summaries[0].now):%Y-%m-%d %H:%M} UTC",
        overview=Overview.of(summaries),
        anchors={summary.series.name: f"s{number}" for number, summary in enumerate(summaries)},
        refused=store.messages.count(DeadLetter),
        sections=sections,
        credit=weather and CREDIT,
    )


def _section(store: Store, summary: Summary, points: int) -> Section:
    series, now, newest = summary.series, summary.now, store.messages.newest
    kind = kind_of(series)
    lists = [
        recent(newest(Forecast, series.name, p.name, until=now), points)
        for p in kind.schedule.products(series)
    ]
    products = [Issued.of(forecasts) for forecasts in lists if forecasts]
    back = min(max(4 * points * Grid.of(series).step, kind.schedule.lookback), kind.schedule.memory)
    first = min([now - back, *(int(issued.start.min()) for issued in products)])
    history = read_truth(
        store.facts, series, first, now + kind.schedule.main_product.horizon(series), now
    )
    faults = unusable(history)
    most = points // _POINTS_FOR_A_LETTER
    letters = list(newest(DeadLetter, series.name, most=most + 1))
    quality = list(quality_lines(history, faults, letters[:most][::-1]))
    if len(letters) > most:
        quality.append(f"More were refused: these counts are of the newest {most:,} messages.")
    return Section(
        summary,
        [chart for chart in _charts(store, summary, products, history, points) if chart],
        [*quality, *warning_lines(products)],
        quality_chart(history, faults),
    )


def _charts(
    store: Store, summary: Summary, products: list[Issued], history: History, points: int
) -> Iterator[Chart | None]:
    series = summary.series
    if products:
        yield accuracy.forecast_chart(products[0], history)
        advice = store.messages.newest(Bids, series.name, until=summary.now)
        if series.bid and (bids := recent(advice, points)):
            yield accuracy.bids_chart(bids, series.bid, history)
        offered = store.messages.newest(Offers, series.name, until=summary.now)
        if series.offer and (offers := recent(offered, points)):
            yield accuracy.offers_chart(offers, history)
        yield accuracy.horizon_chart(products, history)
        yield accuracy.calibration_chart(products[0], history)
        yield None if series.members else accuracy.weights_chart(products[0], history)
    if summary.valuation:
        yield calendar(summary.valuation, history.grid)
