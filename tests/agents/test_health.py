"""`/readyz`, `status` and Prometheus tell what is wrong, and why."""

import sqlite3
import subprocess
from contextlib import closing, contextmanager

import pandas as pd
import psycopg
import pytest

from tests import sites
from tests.processes import wait_for
from tests.servers import prometheus
from tests.service import Worker, hours_ago
from tests.topics import send

TOWN = sites.TOWN | {"models": ["naive"], "retention": {"enabled": False}}


@contextmanager
def locked(url):
    if url.startswith("sqlite"):
        with closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection:
            connection.execute("BEGIN IMMEDIATE")
            yield "database is locked"
    else:
        with psycopg.connect(url) as connection:
            connection.execute("LOCK chunks IN EXCLUSIVE MODE")
            yield "lock timeout"


@pytest.fixture
def small_disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("this user may not mount a small disk")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def assert_told_and_nothing_lost(worker, trouble):
    with prometheus(worker.config.parent, worker.port) as ask:
        with trouble as cause:
            send(worker.kafka, "load", {"series": "town", "start": hours_ago(2), "power_mw": 1})
            worker.wait_unready(cause)
            wait_for(lambda: ask(f'winnow_trouble{{code="database", cause=~".*{cause}.*"}}'))
            assert cause in worker.status().split("town (load)")[0]
        worker.wait_values("load", "town", [1])
        worker.wait_ready()
        wait_for(lambda: not ask("winnow_trouble"))


def test_a_locked_database(tmp_path, kafka, any_url):
    with Worker(tmp_path, kafka, {"town": TOWN}, store={"url": any_url}) as worker:
        assert_told_and_nothing_lost(worker.start().wait_ready(), locked(any_url))


def test_a_full_disk(tmp_path, kafka, small_disk):
    @contextmanager
    def full():
        with pytest.raises(OSError, match="No space"):
            (small_disk / "ballast").write_bytes(bytes(9 << 20))
        yield "is full"
        (small_disk / "ballast").unlink()

    store = {"url": f"sqlite:///{small_disk}/a.db"}
    with Worker(tmp_path, kafka, {"town": TOWN}, store=store) as worker:
        assert_told_and_nothing_lost(worker.start().wait_ready(), full())


def test_feeds_that_stopped_35_hours_ago(tmp_path, kafka):
    times = pd.date_range(end=hours_ago(35), periods=2000, freq="5min")
    runs = [
        {
            "source": "town",
            "issued_at": hours_ago(hours),
            "time": hours_ago(hours - 9),
            "values": {"x": hours},
        }
        for hours in range(35, 150, 6)
    ]
    send(kafka, "load", sites.town(times)["load"])
    send(kafka, "weather", runs)
    with Worker(tmp_path, kafka, {"town": TOWN | {"resolution": "5min"}}) as worker:
        worker.start()
        assert wait_for(lambda: worker.alerts("feed_silent")) == [("town", "firing")]
        wait_for(lambda: "town: No reading since" in worker.page()[1])
        assert worker.page()[0] == 200, "it is no fault of the worker's"
        said = worker.status()
    assert "The service: ok, with 1 worker" in said
    assert "town (load): needs attention" in said
    assert "No weather of town since" in said
