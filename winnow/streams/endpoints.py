"""/metrics, /healthz and /readyz, on a thread that the event loop cannot block."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from threading import Thread
from typing import Any, NamedTuple
from wsgiref.simple_server import WSGIRequestHandler, make_server

from prometheus_client import CollectorRegistry, make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from winnow.schemas.errors import UserError

log = logging.getLogger(__name__)


class Verdict(NamedTuple):
    """A check's answer, a line for each. It is 503 where there are problems, and else 200."""

    problems: Sequence[str]
    remarks: Sequence[str] = ()


class _Quiet(WSGIRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def serving(
    listen: str, registry: CollectorRegistry, checks: Mapping[str, Callable[[], Verdict]]
) -> Iterator[None]:
    """Serve until the block ends. Each check has a path."""
    metrics = make_wsgi_app(registry)

    def answer(request: dict[str, Any], respond: Any) -> Iterable[bytes]:
        path = request["PATH_INFO"]
        if path == "/metrics":
            return metrics(request, respond)
        if path not in checks:
            status, text = "404 Not Found", "not found"
        else:
            problems, remarks = checks[path]()
            status = "503 Service Unavailable" if problems else "200 OK"
            text = "\n".join([*(problems or ["ok"]), *remarks])
        respond(status, [("Content-Type", "text/plain; charset=utf-8")])
        return [f"{text}\n".encode()]

    host, _, port = listen.rpartition(":")
    try:
        server = make_server(host, int(port), answer, ThreadingWSGIServer, _Quiet)
    except (OSError, OverflowError) as error:
        raise UserError(
            f"Cannot listen on {listen}: {error}. Set metrics.listen; port 0 takes a free one."
        ) from None
    log.info("Metrics are at http://%s:%d/metrics", host, server.server_port)
    Thread(target=server.serve_forever, daemon=True).start()
    with server:
        yield
        server.shutdown()
