import os
import time
from types import SimpleNamespace

import pytest

from tests.weather.server import OpenMeteo


@pytest.fixture
def server(monkeypatch):
    for name in [name for name in os.environ if name.upper().startswith("WINNOW_WEATHER")]:
        monkeypatch.delenv(name)  # Or a developer's own url would lead the tests elsewhere.
    with OpenMeteo() as server:
        yield server


@pytest.fixture
def waits(monkeypatch):
    """The client's sleeps, which only move its clock on."""
    seconds = []
    clock = SimpleNamespace(
        sleep=seconds.append, time=lambda: time.time() + sum(seconds), monotonic=time.monotonic
    )
    for module in ("winnow.weather.client", "tenacity.nap"):
        monkeypatch.setattr(f"{module}.time", clock)
    return seconds
