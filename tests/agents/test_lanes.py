"""A fleet that is large enough for a worker to forecast it in several processes."""

import asyncio
import signal
from collections import defaultdict
from concurrent.futures import BrokenExecutor

import psutil
import pytest

from tests import sites
from tests.processes import WINNOW, running, wait_for, winnow
from tests.servers import Postgres
from tests.topics import in_order, received
from winnow.agents import steps
from winnow.agents.lanes import Lane, run_batch
from winnow.agents.scheduler import Scheduler
from winnow.config.kinds import SettingsByKind
from winnow.schedule.cursor import Cursor
from winnow.schedule.tasks import Phase, Step, tasks_of
from winnow.schemas.errors import ServerAway
from winnow.schemas.outputs import Forecast
from winnow.steps.alerts import firing_alerts
from winnow.steps.processes import cores
from winnow.store.store import Store
from winnow.streams.metrics import Metrics

pytestmark = pytest.mark.skipif(cores() < 2, reason="A worker on one core has no lanes")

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


def naive_fleet(url):
    series = {f"farm{number}": sites.FARM | {"models": ["naive"]} for number in range(100)}
    return SettingsByKind(series=series, store={"url": url})


def test_a_lane_says_that_the_database_is_away_and_works_once_it_is_back():
    with Postgres() as postgres:
        postgres.start()
        settings = naive_fleet(url := postgres.database())
        step = Step(task := tasks_of(settings)[1], 1000, Cursor(task.key, 0))
        with Store(url) as store:
            store.cursors.begin([task.key], 1)
        lane = Lane(settings)
        for batch in ([], [step]):
            postgres.stop(signal.SIGINT)
            with pytest.raises(ServerAway, match=r"store|database"):
                lane.run(batch)
            postgres.start()
            assert [done.forecasts for done in lane.run(batch)] == [1] * len(batch)


def test_a_step_that_always_kills_its_process_fails_and_the_others_are_done(tmp_path, monkeypatch):
    settings = naive_fleet(f"sqlite:///{tmp_path}/store.db")
    tasks = [task for task in tasks_of(settings) if task.phase is Phase.FORECAST]

    class Fragile:
        def __init__(self, settings):
            pass

        def run(self, batch):
            if "farm14" in [step.task.series.name for step in batch]:
                raise BrokenExecutor
            return run_batch(store, batch) if batch else []

    async def work():
        scheduler = Scheduler(lambda: ([Step(t, 1000, Cursor(t.key, 0)) for t in tasks], False))
        runs = steps.Steps(store, settings, scheduler, Metrics(settings, tasks), list)
        await runs.open_lanes()
        both = asyncio.gather(runs.work(), scheduler.run(lambda: runs.lane_of, print))
        async with asyncio.timeout(60):
            while store.changes()[0] < len(tasks):
                await asyncio.sleep(0.1)
        both.cancel()

    monkeypatch.setattr(steps, "Lane", Fragile)
    with Store(settings.store.url) as store:
        store.cursors.begin([task.key for task in tasks], 1)
        asyncio.run(work())
        firing = firing_alerts(store, {task.key for task in tasks})
        assert [name for name, codes in firing.items() if "step_failed" in codes] == ["farm14"]
        assert store.messages.count(Forecast) == len(tasks) - 1
