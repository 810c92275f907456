"""The pages, from the same views and templates as the report."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple
from urllib.parse import urlencode
from zlib import crc32

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse

from winnow.views.overview import Row
from winnow.views.page import page_text, script
from winnow.views.series_page import series_page
from winnow.web.arrivals import arrivals
from winnow.web.fleet import Fleet
from winnow.web.health import health_of
from winnow.web.names import UnknownSeries, page_address

_POINTS = 3000
"""For each chart of the past. The report has more, since nobody waits for it."""
_ROWS_ON_A_PAGE = 50


class Paging(NamedTuple):
    """Which of the fleet's rows are listed."""

    wanted: str
    rows: Sequence[Row]
    words: str
    links: dict[str, str]

    @classmethod
    def of(cls, rows: Sequence[Row], wanted: str, page: int) -> "Paging":
        """One page, from 1, of the rows whose name or kind holds `wanted`."""
        if words := wanted.strip().lower():
            rows = [row for row in rows if words in f"{row.series.name} {row.series.kind}".lower()]
        pages = max(-(-len(rows) // _ROWS_ON_A_PAGE), 1)
        page = min(max(page, 1), pages)
        links = {
            name: f"/?{urlencode({'q': wanted, 'page': number})}"
            for name, number in (("Previous", page - 1), ("Next", page + 1))
            if 1 <= number <= pages
        }
        said = f"{len(rows):,} series. Page {page:,} of {pages:,}." if words or links else ""
        return cls(wanted, rows[(page - 1) * _ROWS_ON_A_PAGE :][:_ROWS_ON_A_PAGE], said, links)


def page_routes(fleet: Fleet) -> APIRouter:
    """The overview, each series' page, and their script."""
    routes, settings = APIRouter(include_in_schema=False), fleet.settings

    @routes.get("/")
    def overview_page(q: str = "", page: int = 1) -> Response:
        health, overview = health_of(fleet), fleet.overview
        if (behind := fleet.behind) > _ROWS_ON_A_PAGE or len(overview.rows) < len(settings.series):
            said = f" The figures of {behind:,} series are still being read."
            health = health._replace(state=health.state + said)
        paging = Paging.of(overview.rows, q, page)
        return served(
            "served_overview.html",
            title="winnow",
            health=health,
            overview=overview,
            rows=paging.rows,
            troubled=overview.troubled[:_ROWS_ON_A_PAGE],
            paging=paging,
            arrivals=arrivals(fleet, health.now) if health.is_live else [],
            refused=fleet.refused,
            credited=settings.weather is not None,
        )

    @routes.get("/series/{name:path}")
    def page_of_a_series(name: str, named: str = "") -> Response:
        if (name := name or named) not in settings.series:
            raise UnknownSeries(name, settings.series)
        return _served_series(fleet, name)

    @routes.get(_script_address())
    def page_script() -> Response:
        kept = {"Cache-Control": "private, max-age=31536000, immutable"}
        return Response(script("live.js"), media_type="text/javascript", headers=kept)

    return routes


def warm_up(fleet: Fleet) -> None:
    """Make a page of each kind, so that no reader waits for what is loaded on first use."""
    of_each_kind = {s.kind: name for name, s in fleet.settings.series.items() if not s.members}
    for name in of_each_kind.values():
        with suppress(Exception):  # It will be logged if that page is asked for.
            _served_series(fleet, name)


def _served_series(fleet: Fleet, name: str) -> Response:
    health, credited = health_of(fleet), fleet.settings.weather is not None
    page, title = series_page(fleet.summary(name, health.now), _POINTS), f"{name} · winnow"
    return served("served_series.html", title=title, health=health, page=page, credited=credited)


def served(template: str, status: int = 200, **values: object) -> Response:
    """A page, with what every served page needs."""
    text = page_text(template, script_address=_script_address(), link=page_address, **values)
    return HTMLResponse(text, status)


@cache
def _script_address() -> str:
    """It changes with the script, so that a browser may keep that for good."""
    return f"/script-{crc32(script('live.js').encode()):08x}.js"
