"""The report: the overview and each series' page, in one file that works offline."""

from collections.abc import Sequence
from pathlib import Path

from winnow.schemas.outputs import DeadLetter, moment
from winnow.schemas.settings import Weather
from winnow.views.overview import Overview, Row
from winnow.views.page import write_page
from winnow.views.series_page import series_page
from winnow.views.summary import Summary

_POINTS_IN_ALL, _FEWEST_POINTS, _MOST_POINTS = 300_000, 300, 20_000
"""A large fleet has fewer points for each series, so that its file stays small."""


def write_report(summaries: Sequence[Summary], path: Path, weather: Weather | None = None) -> None:
    """Write the report on these series. It credits `weather`."""
    points = min(max(_POINTS_IN_ALL // len(summaries), _FEWEST_POINTS), _MOST_POINTS)
    anchors = {summary.series.name: f"s{number}" for number, summary in enumerate(summaries)}
    overview = Overview.of([Row.of(summary) for summary in summaries])
    write_page(
        "report.html",
        path,
        title="winnow report",
        now=f"{moment(summaries[0].now):%Y-%m-%d %H:%M} UTC",
        overview=overview,
        rows=overview.rows,
        troubled=overview.troubled,
        link=lambda name: f"#{anchors[name]}",
        refused=summaries[0].store.messages.count(DeadLetter),
        pages=(series_page(summary, points) for summary in summaries),
        credited=weather is not None,
    )
