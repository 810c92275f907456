"""The wall clock's rules, with the time handed in."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests import sites
from tests.sites import at
from winnow.feeds.intake import Intake, Origin
from winnow.models.wind.kind import Wind
from winnow.schemas.settings import Settings
from winnow.steps import runner
from winnow.steps.agenda import Agenda
from winnow.steps.live import GRACE_SECONDS, LiveAgenda
from winnow.store.store import Store


class Service:
    def __init__(self, folder, series, started):
        self.store, settings = Store(f"sqlite:///{folder}/a.db"), Settings(series=series)
        self.intake = Intake(settings)
        self.agenda = LiveAgenda(Agenda(self.store, settings, at(started)))

    def receive(self, topic, messages, now):
        origin = Origin("test", 0, at(now) * 1000)
        self.store.ingest(list(self.intake.decode(topic, json.dumps(messages).encode(), origin)))

    def run(self, now, seconds=10, ingest_lag=0, topic="forecasts"):
        with ThreadPoolExecutor(1) as pool:
            for second in range(at(now), at(now) + int(seconds)):
                for step in self.agenda.ready(second, second - ingest_lag):
                    runner.start(self.store, step, pool).commit()
        sent = [message for message in self.store.messages.unsent() if message.topic == topic]
        self.store.messages.mark_sent(sent)
        return [json.loads(message.body) for message in sent]


@pytest.fixture
def farm(tmp_path):
    return Service(tmp_path, {"farm": sites.FARM}, "2021-03-01 08:00")


def test_a_restarted_worker_sends_only_the_missed_forecasts_whose_day_has_not_ended(farm):
    sent = [(m["issued_at"], m["late"]) for m in farm.run("2021-03-05 12:00")]
    assert sent == [("2021-03-04T09:00:00Z", True), ("2021-03-05T09:00:00Z", True)]


def test_a_gate_waits_for_ingest_but_not_for_ever(farm):
    assert farm.run("2021-03-01 09:00", GRACE_SECONDS, ingest_lag=3600) == []
    (forecast,) = farm.run(f"2021-03-01 09:00:{GRACE_SECONDS:.0f}", ingest_lag=3600)
    assert (forecast["issued_at"], forecast["late"]) == ("2021-03-01T09:00:00Z", False)


def test_backfill_brings_one_outlook_and_so_does_a_figure_sent_three_weeks_late(tmp_path):
    service = Service(tmp_path, {"region": sites.REGION}, "2021-03-10")
    *history, february = sites.region("2018", "2021-02")
    service.receive("consumption", history, "2021-03-10")
    (first,) = service.run("2021-03-10")
    service.receive("consumption", [february], "2021-03-22")
    (second,) = service.run("2021-03-22")
    assert [m["points"][0]["start"][:7] for m in (first, second)] == ["2021-02", "2021-03"]
    assert first["id"] != second["id"]


def test_backfill_of_years_gone_by_sends_nothing(tmp_path):
    service = Service(tmp_path, {"region": sites.REGION}, "2021-03-10")
    service.receive("consumption", sites.region("2016", "2018-12"), "2021-03-10")
    assert service.run("2021-03-10") == []


def test_one_series_failure_is_an_alert_and_stops_no_other(tmp_path, monkeypatch):
    service = Service(tmp_path, {"farm": sites.FARM, "spot": sites.MARKET}, "2021-03-01 08:00")
    with monkeypatch.context() as broken:
        broken.setattr(Wind, "features", lambda *_: 1 / 0)
        assert [m["series"] for m in service.run("2021-03-01 09:00")] == ["spot"]
    alerts = service.run("2021-03-02 09:00", topic="alerts")
    failures = [(a["series"], a["state"]) for a in alerts if a["code"] == "step_failed"]
    assert ("farm", "firing") in failures
    assert failures[-1] == ("farm", "resolved")
