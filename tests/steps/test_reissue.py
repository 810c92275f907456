import pandas as pd
import pytest

from tests import sites
from tests.live import Service
from tests.sites import at
from winnow.demo import auction
from winnow.forecaster.state.records import SettledRecord
from winnow.forecaster.totals import Totals
from winnow.schedule.tasks import Phase, tasks_of
from winnow.schemas.errors import UserError
from winnow.steps.reissue import reissue
from winnow.store.backup import back_up, restore
from winnow.store.store import Store

TIMES = sites.hours("2021-01-15", 46)
ROUNDS = auction.simulate(pd.date_range("2020-01-05", periods=14, freq="30D", tz="UTC"))
KINDS = {
    "farm": (sites.FARM, sites.wind_farm(TIMES)),
    "spot": (sites.MARKET | {"models": ["ridge"]}, sites.spot_market(TIMES[:-24])),
    "town": (sites.TOWN | {"models": ["regression"]}, sites.town(TIMES[:-24])),
    "region": (sites.REGION, {"consumption": sites.region("2020", "2021-01")}),
    "city": (sites.CITY, sites.cities(["city"], range(2018, 2021))),
    "rounds": (
        {"kind": "auction", "timezone": "UTC", "resolution": "1mo"},
        {"market": auction.messages("rounds", ROUNDS)},
    ),
}


def started(folder, name):
    series, feeds = KINDS[name]
    service = Service(folder, {name: series}, "2021-02-28 08:00")
    for topic, messages in feeds.items():
        service.receive(topic, messages, "2021-03-05")
    (task,) = (task for task in tasks_of(service.settings) if task.phase is Phase.FORECAST)
    return service, task


def starts(forecast):
    return [point["start"] for point in forecast["points"]]


@pytest.mark.parametrize("name", KINDS)
def test_a_revision_covers_the_same_intervals_under_a_new_id(tmp_path, name):
    service, task = started(tmp_path, name)
    (first,) = service.run("2021-02-28 08:00") + service.run("2021-02-28 09:00")
    for _ in range(2):
        reissue(service.store, task, at("2021-02-28 09:30"))
    revisions = service.sent("forecasts")
    assert [m["revision"] for m in revisions] == [1, 2]
    assert len({m["id"] for m in (first, *revisions)}) == 3
    assert starts(revisions[0]) == starts(revisions[1]) == starts(first)
    assert sites.values(revisions[0]) == pytest.approx(sites.values(first), rel=0.1, abs=5)
    assert len(service.sent("bids")) == (3 if name == "spot" else 0)
    assert service.run("2021-02-28 09:31") == []


def test_a_revision_is_scored_but_neither_learnt_from_nor_counted_twice(tmp_path):
    service, task = started(tmp_path, "farm")
    with pytest.raises(UserError, match="none has been sent"):
        reissue(service.store, task, at("2021-02-28 08:30"))
    service.run("2021-02-28 08:00")
    service.run("2021-02-28 09:00")
    assert len(reissue(service.store, task, at("2021-03-01 06:30")).points) == 18
    with pytest.raises(UserError, match="the last is over"):
        reissue(service.store, task, at("2021-03-02 00:00"))
    scores = service.run("2021-03-02 00:00", topic="scores")
    assert [(score["revision"], score["points"]) for score in scores] == [(0, 24), (1, 18)]
    assert service.store.state.every(Totals)["farm"].points == [24]
    assert (
        SettledRecord.read(service.store.state.load(["farm"]), task.series, "day_ahead").count.sum()
        == 24
    )


def test_a_revision_after_a_restore_has_a_new_id_if_it_says_anything_else(tmp_path, postgres_url):
    service, task = started(tmp_path, "farm")
    service.run("2021-02-28 08:00")
    service.run("2021-02-28 09:00")
    back_up(service.store.engine, tmp_path / "backup.db")
    first = reissue(service.store, task, at("2021-02-28 09:30"))
    restore(tmp_path / "backup.db", postgres_url)
    with Store(postgres_url) as restored:
        second = reissue(restored, task, at("2021-02-28 09:40"))
    assert (first.revision, second.revision) == (1, 1)
    assert first.id != second.id
