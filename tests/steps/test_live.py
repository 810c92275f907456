"""The wall clock's rules."""

import pytest

from tests import sites
from tests.live import Service
from winnow.models.wind.kind import Wind
from winnow.steps.live import GRACE_SECONDS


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


def test_a_weather_run_brings_one_intraday_forecast_without_the_usual_pause(tmp_path):
    service = Service(tmp_path, {"farm": sites.FARM | {"intraday_hours": 2}}, "2021-03-01 07:10")
    run = sites.wind_farm(sites.hours("2021-03-01", 1))["weather"]
    service.receive(
        "weather", [m | {"issued_at": "2021-03-01T06:00Z"} for m in run], "2021-03-01 07:20"
    )
    (forecast,) = service.run("2021-03-01 07:20", seconds=2)
    assert (forecast["product"], forecast["issued_at"]) == ("intraday", "2021-03-01T07:20:00Z")
    assert service.run("2021-03-01 07:21") == []
