"""Child processes that are watched while they run, and that never outlive their parent."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from winnow.schemas.errors import UserError

T = TypeVar("T")

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
_TICK_SECONDS, _GRACE_SECONDS, _LEFTOVERS_SECONDS = 0.1, 5, 1
_LINES_SHOWN = 5
_TETHER = 'exec 3<&0 </dev/null; (read -r _ <&3; kill -s KILL 0) & exec "$@" 3<&-'
"""Runs a command, and kills its process group once the pipe on standard input closes. That
happens however the parent ends, even by `kill -9`."""


class Stopped(Exception):
    """A signal has asked for the end."""


class _Child(NamedTuple):
    process: subprocess.Popen[bytes]
    log: Path


class Children:
    """Each child leads a process group, so that its own children are ended with it.

    Inside the `with` block a signal is only noted, and the next wait raises Stopped. So none can
    fall between a child's start and its being listed, or cut the clearing up short.
    """

    def __init__(self, logs: Path, environment: Mapping[str, str]) -> None:
        self._logs, self._environment = logs, environment
        self._running: dict[str, _Child] = {}
        self._signalled = False

    def __enter__(self) -> Self:
        self._handlers = {number: signal.signal(number, self._note) for number in _SIGNALS}
        return self

    def __exit__(self, *_: object) -> None:
        # Last in, first out: a worker stops quickly only while its Kafka is still there.
        for name in reversed(list(self._running)):
            self._end(name)
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def start(self, name: str, *command: object) -> Path:
        """Start a child, and return the file that takes its output."""
        with (log := self._logs / f"{name}.log").open("w") as output:
            process = subprocess.Popen(
                ["sh", "-c", _TETHER, name, *map(str, command)],
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                env=self._environment,
                start_new_session=True,
            )
        self._running[name] = _Child(process, log)
        return log

    def run(self, name: str, *command: object) -> None:
        """Start a child that is meant to end, and wait until it has succeeded."""
        self.start(name, *command)
        process = self._running[name].process
        self.wait_for(lambda: process.poll() == 0, may_succeed=name)
        self._end(name)

    def wait_for(self, condition: Callable[[], T | None], may_succeed: str = "") -> T:
        """The first true result of `condition`. Raises UserError if a child ends before that."""
        while not self._signalled:
            for name, (process, log) in self._running.items():
                status = process.poll()
                if status is not None and (name, status) != (may_succeed, 0):
                    raise UserError(_ending_in_words(name, status, log))
            if result := condition():
                return result
            time.sleep(_TICK_SECONDS)
        raise Stopped

    def _note(self, *_: object) -> None:
        self._signalled = True

    def _end(self, name: str) -> None:
        """Ask the child to stop, then the rest of its group, and then kill whatever is left."""
        process = self._running.pop(name).process
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(_GRACE_SECONDS)
        # A group that is gone ends this early. macOS says so with a PermissionError.
        with suppress(ProcessLookupError, PermissionError):
            # multiprocessing's resource tracker needs a moment to free its semaphores.
            deadline = time.monotonic() + _LEFTOVERS_SECONDS
            while time.monotonic() < deadline:
                os.killpg(process.pid, signal.SIGTERM)
                time.sleep(_TICK_SECONDS)
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def _ending_in_words(name: str, status: int, log: Path) -> str:
    how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
    last = log.read_text(encoding="utf-8", errors="replace").splitlines()[-_LINES_SHOWN:]
    return "\n  ".join([f"{name} {how}. Its log is {log}", *last])
