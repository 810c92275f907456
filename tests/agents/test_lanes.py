"""A fleet that is large enough for a worker to forecast it in several processes."""

from collections import defaultdict

import psutil

from tests import sites
from tests.processes import WINNOW, running, wait_for, winnow
from tests.topics import in_order, received

FIRST, END = "2021-01-03", "2021-01-05"


def test_a_worker_that_loses_its_processes_still_sends_what_replay_does(tmp_path, kafka):
    farm, series, feeds = sites.FARM | {"models": ["naive"]}, {}, defaultdict(list)
    for number in range(100):
        series[name := f"farm{number}"] = farm | {"pool": f"pool{number % 2}"}
        readings = sites.wind_farm(sites.hours("2021-01-01", 5), name, number)["generation"]
        feeds["generation"] += readings
    expected = sites.replayed(tmp_path / "replay", series, feeds, FIRST, END)
    assert len(expected["forecasts"]) == 200

    config, log = sites.write_site(tmp_path, series, feeds, kafka=kafka), tmp_path / "log"
    winnow("feed", config)
    with running([WINNOW, "worker", config, "--from", FIRST, "--to", END], log) as worker:
        wait_for(lambda: "Working on" in log.read_text())
        children = psutil.Process(worker.pid).children()
        next(child for child in children if "spawn_main" in " ".join(child.cmdline())).kill()
        assert worker.wait(120) == 0
    assert "Another takes over" in log.read_text()
    assert received(kafka, "forecasts") == in_order(expected["forecasts"])
