"""Run `winnow serve`."""

import gc
import os
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path

import uvicorn

from winnow.replay import kept_store
from winnow.schemas.errors import UserError
from winnow.schemas.settings import Settings
from winnow.steps.processes import collect_garbage_seldom, use_one_thread
from winnow.store.store import Store
from winnow.web.access import Access
from winnow.web.app import application
from winnow.web.fleet import Fleet
from winnow.web.pages import warm_up

_NICENESS = 10
"""A worker on the same machine gets the processor first."""


def serve_pages(settings: Settings, replay: Path | None, listen: str, names: list[str]) -> None:
    """Until it is interrupted."""
    host, colon, port = listen.rpartition(":")
    if not (colon and (host := host.strip("[]")) and port.isdecimal()):
        raise UserError(f"--listen should be like 127.0.0.1:8080, and not {listen!r}.")
    access = Access.of(host, names)
    # uvicorn passes the signal on when it has stopped, and a replay's copy must still be deleted.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    use_one_thread()
    collect_garbage_seldom()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    with (
        suppress(KeyboardInterrupt),
        kept_store(replay) if replay else Store.existing(settings.store.url) as store,
        _listening(host, int(port)) as listener,
        (fleet := Fleet(store, settings)).kept_fresh(),
    ):
        warm_up(fleet)
        gc.freeze()  # Or a request now and then would wait while a fleet's settings are scanned.
        config = uvicorn.Config(
            application(fleet, access),
            log_level="warning",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=3,
        )
        shown = f"[{host}]" if ":" in host else host
        print(f"Serving at http://{shown}:{listener.getsockname()[1]}/", flush=True)
        uvicorn.Server(config).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise UserError(
            f"Cannot listen on {host}, port {port}: {getattr(error, 'strerror', None) or error}. "
            "Choose another with --listen; port 0 takes a free one."
        ) from None
    # Or each answer's body would wait 40 ms for the client to acknowledge its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
