"""Servers and workers of the benchmark's own."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import psutil
from prometheus_client.parser import text_string_to_metric_families

from tests.processes import ROOT, WINNOW, free_port, listening
from tests.servers import Postgres
from winnow.schemas.errors import ServerAway
from winnow.schemas.settings import Kafka, Settings
from winnow.streams.admin import Admin


def wait_for(condition: Callable[[], object], seconds: float = 600, every: float = 0.1) -> None:
    """Unlike the tests' wait, it polls as finely as a timing needs, and ignores refusals."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            if condition():
                return
        except (OSError, ServerAway):
            pass
        if time.monotonic() > deadline:
            raise TimeoutError("The benchmark gave up waiting. The logs are above.")
        time.sleep(every)


@contextmanager
def running(command: list[object], log: Path) -> Iterator[psutil.Popen]:
    """Unlike the tests' process, its memory can be read, and its log is shown only on failure."""
    with log.open("w") as output:
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=subprocess.STDOUT)
    try:
        yield process
    except Exception:
        print(log.read_text()[-3000:], file=sys.stderr)
        raise
    finally:
        process.terminate()
        process.wait(60)


@contextmanager
def broker(folder: Path) -> Iterator[str]:
    """Yield its address."""
    port = free_port()
    with running([ROOT / "deploy/kafka/run", folder / "kafka", port], folder / "kafka.log"):
        wait_for(lambda: listening(port))
        wait_for(lambda: Admin(Kafka(bootstrap=f"127.0.0.1:{port}")).close() or True)
        yield f"127.0.0.1:{port}"


@dataclass
class Site:
    """What a trial runs on. Without `postgres`, a store is an SQLite file."""

    folder: Path
    bootstrap: str
    postgres: Postgres | None = None
    workers: int = 1
    serves: bool = False
    _databases: dict[str, str] = field(default_factory=dict)

    def store_url(self, name: str) -> str:
        if self.postgres and name not in self._databases:
            self._databases[name] = self.postgres.database()
        return self._databases.get(name, "sqlite:///winnow.db")


def create_topics(settings: Settings) -> None:
    with closing(Admin(settings.kafka)) as admin:
        admin.ensure_topics()


@contextmanager
def workers(config: Path, settings: Settings, count: int = 1) -> Iterator[list[psutil.Popen]]:
    """Workers with every role, once they are ready. The first serves the settings' metrics."""
    addresses = [settings.metrics.listen, *(f"127.0.0.1:{free_port()}" for _ in range(count - 1))]
    with ExitStack() as stack:
        processes = []
        for number, address in enumerate(addresses):
            command = ["env", f"WINNOW_METRICS__LISTEN={address}", WINNOW, "worker", config]
            log = config.with_name(f"worker{number}.log")
            processes.append(stack.enter_context(running(command, log)))
        wait_for(lambda: all(_page(address, "readyz") for address in addresses))
        yield processes


def metrics(settings: Settings) -> dict[tuple[str, ...], float]:
    """Each sample, by its name and then its labels' values."""
    families = text_string_to_metric_families(_page(settings.metrics.listen, "metrics"))
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def memory_bytes(process: psutil.Process) -> int:
    """Resident, with that of the processes that it has spawned."""
    return sum(one.memory_info().rss for one in (process, *process.children()))


def _page(address: str, path: str) -> str:
    with build_opener(ProxyHandler({})).open(f"http://{address}/{path}") as answer:
        return answer.read().decode()
