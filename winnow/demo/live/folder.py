"""The folder that holds one run's settings, store, Kafka data and logs."""

import fcntl
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from winnow.schemas.errors import UserError

_LOCK = "live.lock"
"""It also marks the folder as one that may be emptied."""


@contextmanager
def emptied(folder: Path) -> Iterator[None]:
    """Hold the folder for this run alone, and clear out what the last run left in it."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()) and not (folder / _LOCK).exists():
            raise UserError(f"{folder} holds other files. Name a new folder with --folder.")
        lock = (folder / _LOCK).open("w")
    except OSError as error:
        raise UserError(f"Cannot write in {folder}: {error.strerror}.") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"The live demo is running in {folder}. Stop that one first.") from None
        for name in ("history", "kafka/data", "logs", "temporary"):
            shutil.rmtree(folder / name, ignore_errors=True)
            (folder / name).mkdir(parents=True)
        for path in folder.glob("winnow.db*"):
            path.unlink()
        yield


def write_settings(folder: Path, kafka_port: int, metrics_port: int) -> Path:
    """Write this run's settings, which `winnow status` and `tail` take too. Returns their path."""
    series = Path(__file__).with_name("winnow.toml").read_text(encoding="utf-8")
    servers = f"""
[kafka]
bootstrap = "127.0.0.1:{kafka_port}"
prefix = "demo"
group = "demo"
partitions = 1

[metrics]
listen = "127.0.0.1:{metrics_port}"
"""
    (config := folder / "winnow.toml").write_text(series + servers, encoding="utf-8")
    return config
