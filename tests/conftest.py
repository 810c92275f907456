"""Real servers, started once for each process of the run."""

import os

import pytest
from hypothesis import settings

from tests.servers import Broker, Postgres
from winnow.steps.processes import use_one_thread
from winnow.store.store import Store

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
use_one_thread()
# It takes seconds to load in each process. Its own tests turn it on again.
os.environ["WINNOW_PRETRAINED"] = "false"


def pytest_addoption(parser):
    parser.addoption("--faults", type=int, default=4, help="how many the chaos run injects")
    parser.addoption("--chaos-seed", type=int, default=1)
    parser.addoption(
        "--fuzz-seconds", type=float, default=0, help="instead of a few thousand records"
    )


def pytest_collection_modifyitems(items):
    """The service's tests mostly wait, so they are spread among those that compute."""
    files = list(dict.fromkeys(item.path for item in items))
    waiting = [path for path in files if path.parent.name == "agents"]
    place = {path: number / len(files) for number, path in enumerate(files)}
    place |= {path: 0.7 * number / len(waiting) for number, path in enumerate(waiting)}
    items.sort(key=lambda item: place[item.path])


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    with Broker(tmp_path_factory.mktemp("kafka")) as server:
        server.start()
        yield server


@pytest.fixture
def kafka(broker):
    return broker.topics()


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        server.start()
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.database()


@pytest.fixture(params=["sqlite", "postgresql"])
def any_url(request, tmp_path):
    on_sqlite = request.param == "sqlite"
    return f"sqlite:///{tmp_path}/a.db" if on_sqlite else request.getfixturevalue("postgres_url")


@pytest.fixture
def any_store(any_url):
    with Store(any_url) as store:
        yield store
