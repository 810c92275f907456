"""`store.keep_facts` deletes old facts, but none that is still read."""

from datetime import date

import numpy as np
import pytest
from numpy.testing import assert_equal

from tests import sites
from tests.processes import WINNOW, running, wait_for
from winnow.config import load_settings, settings_of
from winnow.feeds.files import read_files
from winnow.forecaster.pool import pools_of
from winnow.forecaster.state import Key
from winnow.forecaster.state.retained import Retained, Unpruned
from winnow.forecaster.training_rows import pool_samples
from winnow.kinds.parts.schedule import DaysAndHours
from winnow.kinds.wind.kind import Wind
from winnow.steps.housekeeping import delete_old_facts
from winnow.store.store import Store
from winnow.timeline.facts import Fact, Stream

DAY, FIRST, NOW = 86400, sites.at("2021-01-01"), sites.at("2021-10-28")
FARM = sites.FARM | {"retention": {"pin": [date(2021, 1, 31)]}}


def days_in(store, topic, name="farm"):
    with Store(store.engine.url.render_as_string(False).replace("+psycopg", "")) as uncached:
        times = uncached.facts.read(Stream(topic, name), 0, 2 * NOW).time
    return set(((times - FIRST) // DAY).tolist())


def test_training_reads_the_same_rows_afterwards(tmp_path, any_url, monkeypatch):
    monkeypatch.setattr(Wind, "schedule", DaysAndHours(lookback=15 * DAY, memory=30 * DAY))
    feeds = sites.wind_farm(sites.hours("2021-01-01", 300))
    config = sites.write_site(tmp_path, {"farm": FARM}, feeds, store={"keep_facts": "1d"})
    settings = load_settings(config)

    def rows(store):
        (pool,) = pools_of(settings)
        state = store.state.load(["farm"])
        return pool_samples(store.facts, state, pool, Wind.schedule.main_product, NOW).samples

    with Store(any_url) as store:
        store.ingest(list(read_files(settings)))
        store.state.put(Key(Retained, "farm"), Retained(rare=[FIRST // DAY + 70]))
        store.state.put(Key(Unpruned, "farm"), Unpruned(days={FIRST // DAY + 110}))
        before = rows(store)
        spared = {*range(15, 32), *range(55, 72), *range(95, 112), *range(170, 300)}
        assert delete_old_facts(store, settings, NOW) == 2 * 24 * (300 - len(spared))
        assert days_in(store, "generation") == days_in(store, "weather") == spared
    with Store(any_url) as store:
        after = rows(store)
    assert {30, 70, 110} < set(after.day - FIRST // DAY)
    assert_equal((after.x, after.target), (before.x, before.target))


@pytest.mark.parametrize(
    ("store", "oldest"),
    [
        ({}, [-5000] * 3),
        ({"keep_facts": "1d"}, [-1000, -5000, -5000]),
        ({"keep_facts": "3000d"}, [-3000, -5000, -5000]),
    ],
    ids=["by default", "a short time", "longer than training reads"],
)
def test_a_source_stays_for_its_longest_reader_and_a_removed_series_whole(any_store, store, oldest):
    series = {
        "farm": sites.FARM | {"drivers": ["both"]},
        "region": sites.REGION | {"drivers": ["both"]},
    }
    streams = [Stream("generation", "farm"), Stream("weather", "both"), Stream("load", "removed")]
    times = FIRST + DAY * np.arange(-5000, 1, 1000)
    any_store.ingest([Fact(s, time, time, {"a": 1.0}) for s in streams for time in times.tolist()])
    delete_old_facts(any_store, settings_of({"series": series, "store": store}), FIRST)
    assert [min(days_in(any_store, *stream)) for stream in streams] == oldest


def test_a_worker_deletes_them(tmp_path, kafka):
    config = sites.write_site(
        tmp_path, {"town": sites.TOWN}, kafka=kafka, store={"keep_facts": "1d"}
    )
    with Store(load_settings(config).store.url) as store:
        store.ingest([Fact(Stream("load", "town"), FIRST - 4000 * DAY, 1, {"power_mw": 1.0})])
        with running([WINNOW, "worker", config, "--role", "stream"], tmp_path / "log"):
            wait_for(lambda: not days_in(store, "load", "town"))
