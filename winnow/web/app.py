"""The application: its routes, who may ask, and what an error looks like."""

from collections.abc import Awaitable, Callable, Sequence

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse

from winnow.store.database import DATABASE_AWAY, database_failed
from winnow.web.access import HEALTH_PATH, Access
from winnow.web.api import api_routes
from winnow.web.fleet import Fleet
from winnow.web.names import UnknownSeries
from winnow.web.pages import page_routes, served

_HEADERS = {
    # Plotly writes styles into the page.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; "
        "img-src data: blob:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def application(fleet: Fleet, access: Access) -> FastAPI:
    """It has no page of API docs, since those load their scripts from elsewhere."""
    app = FastAPI(
        title="winnow",
        summary="The series, and the newest message of each on every output topic.",
        version="1",
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
    )
    app.include_router(api_routes(fleet.store, fleet.settings))
    app.include_router(page_routes(fleet))

    @app.get(HEALTH_PATH, include_in_schema=False)
    async def is_alive() -> Response:
        return PlainTextResponse("ok\n")

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response = access.refusal(request) or await answer(request)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    @app.exception_handler(UnknownSeries)
    def unknown(request: Request, error: UnknownSeries) -> Response:
        return _error(request, 404, "No such series", str(error), error.near)

    @app.exception_handler(404)
    def nowhere(request: Request, error: HTTPException) -> Response:
        return _error(request, 404, "No such page", error.detail)

    def away(request: Request, error: Exception) -> Response:
        return _error(request, 503, "The store is away", database_failed(error))

    for kind in DATABASE_AWAY:
        app.add_exception_handler(kind, away)
    return app


def _error(
    request: Request, status: int, title: str, cause: str, near: Sequence[str] = ()
) -> Response:
    if request.scope["path"].startswith("/api/"):
        return JSONResponse({"detail": cause, "near": near}, status)
    return served("served_error.html", status, title=title, cause=cause, near=near)
