"""Real servers, started once for the whole run."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest
from hypothesis import settings

from tests.processes import ROOT, free_port, listening, need, running, wait_for
from winnow.steps.processes import use_one_thread
from winnow.store.store import Store

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
use_one_thread()


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    need("java", "mvn")
    folder, port = tmp_path_factory.mktemp("kafka"), free_port()
    with running([ROOT / "deploy/kafka/run", folder, port], folder / "log") as kafka:
        wait_for(lambda: listening(port) or kafka.poll() is not None, 300)
        assert kafka.poll() is None, (folder / "log").read_text()
        yield f"127.0.0.1:{port}"


@pytest.fixture
def kafka(broker):
    """Settings for topics and a group that no other test uses."""
    name = f"t{uuid4().hex[:8]}"
    return {"bootstrap": broker, "prefix": name, "group": name, "partitions": 2}


@pytest.fixture(scope="session")
def postgres():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    initdb = debian[-1] / "initdb" if debian else shutil.which("initdb") or "initdb"
    need(initdb)
    # PostgreSQL will not run as root, and its own user cannot enter pytest's folders.
    user, port = {"user": "postgres"} if os.geteuid() == 0 else {}, free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, **user)
        data, url = f"{folder}/data", f"postgresql://winnow@127.0.0.1:{port}"
        options = ["--auth=trust", "--username=winnow", "--encoding=UTF8", "--no-sync"]
        subprocess.run(
            [initdb, data, *options], check=True, capture_output=True, cwd=folder, **user
        )
        server = [Path(initdb).with_name("postgres"), "-D", data, "-p", port, "-k", folder]
        log = Path(folder) / "log"
        with running([*server, "-h", "127.0.0.1"], log, cwd=folder, **user):
            wait_for(lambda: "ready to accept" in log.read_text())
            yield url


@pytest.fixture
def postgres_url(postgres):
    name = f"d{uuid4().hex[:8]}"
    with psycopg.connect(f"{postgres}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{postgres}/{name}"


@pytest.fixture(params=["sqlite", "postgresql"])
def any_store(request, tmp_path):
    on_sqlite = request.param == "sqlite"
    url = f"sqlite:///{tmp_path}/a.db" if on_sqlite else request.getfixturevalue("postgres_url")
    with Store(url) as store:
        yield store
