"""`winnow serve` for a benchmark, and readers of its pages."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from threading import Event, Thread

import httpx
import psutil

from service import servers
from tests.processes import WINNOW, free_port, listening


@contextmanager
def served(config: Path) -> Iterator[tuple[httpx.Client, psutil.Popen]]:
    """Once it answers."""
    port = free_port()
    command = [WINNOW, "serve", config, "--listen", f"127.0.0.1:{port}"]
    with (
        servers.running(command, config.with_name("serve.log")) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=120) as client,
    ):
        servers.wait_for(lambda: listening(port))
        client.get("/healthz")
        yield client, process


@contextmanager
def being_read(config: Path, farms: int) -> Iterator[None]:
    """A page each second, as five open tabs ask for: the overview and a farm's by turns."""
    done = Event()

    def read(client: httpx.Client) -> None:
        for turn in count():
            began = time.monotonic()
            client.get(f"/series/farm{turn % farms}" if turn % 2 else "/").raise_for_status()
            if done.wait(max(began + 1 - time.monotonic(), 0)):
                return

    with served(config) as (client, _):
        (reader := Thread(target=read, args=[client])).start()
        try:
            yield
        finally:
            done.set()
            reader.join()
