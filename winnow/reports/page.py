"""The report: one file that works offline."""

from collections.abc import Sequence
from pathlib import Path
from zoneinfo import ZoneInfo

from jinja2 import Environment, PackageLoader
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from winnow.models.kinds import KINDS
from winnow.reports.charts import forecast_chart, value_chart
from winnow.reports.summary import Summary
from winnow.schemas.outputs import stamp
from winnow.store.store import Store
from winnow.timeline.grid import Grid


def write_report(store: Store, summaries: Sequence[Summary], path: Path, now: int) -> None:
    """Write the report on the store as it stood at `now`."""
    sections = [
        {
            "summary": summary,
            "unit": KINDS[summary.series.kind].unit(summary.series),
            "zone": ZoneInfo(summary.series.timezone),
            "explanation": summary.forecast.explanation if summary.forecast else {},
            "forecasts": forecast_chart(store, summary, now),
            "day_values": summary.valuation
            and value_chart(summary.valuation, Grid.of(summary.series)),
        }
        for summary in summaries
    ]
    render("report.html", path, title="winnow report", sections=sections, now=stamp(now))


def render(template: str, path: Path, **values: object) -> None:
    """Write a page that holds its own charting library."""
    templates = Environment(loader=PackageLoader("winnow.reports"), autoescape=True)
    page = templates.get_template(template).render(**values, plotly=Markup(get_plotlyjs()))
    path.write_text(page, encoding="utf-8")
