"""Read one small file through its mapping."""

import pytest

from tests import sites
from winnow.config import load_settings
from winnow.feeds.files import read_files
from winnow.feeds.messages import as_message
from winnow.timeline.facts import Fact

BERLIN = {"timezone": "Europe/Berlin"}
SERIES = {
    "farm": sites.FARM,
    "park": sites.FARM | BERLIN | {"parts": 2},
    "town": sites.TOWN | {"resolution": "15min"},
    "city": sites.TOWN | BERLIN | {"resolution": "15min"},
    "spot": sites.MARKET | {"resolution": "30min"},
    "epex": sites.MARKET | BERLIN,
    "region": sites.REGION | {"published": "+20d"},
}


@pytest.fixture
def read(tmp_path):
    """Gives the messages and the dead letters. Without content the file is there already."""

    def read(content, topic, name="data.csv", **mapping):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        files = [{"path": name, "topic": topic} | mapping]
        results = list(read_files(load_settings(sites.write_site(tmp_path, SERIES, files=files))))
        letters = [result for result in results if not isinstance(result, Fact)]
        return [as_message(result) for result in results if isinstance(result, Fact)], letters

    return read


@pytest.fixture
def points(read):
    """Gives each reading's start and main figure, from a file with no bad row."""

    def points(*arguments, **mapping):
        messages, letters = read(*arguments, **mapping)
        assert letters == []
        return [(message["start"][:16], [*message.values()][2]) for message in messages]

    return points
