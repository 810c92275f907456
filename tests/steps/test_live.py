"""The wall clock's rules."""

import pandas as pd
import pytest

from tests import sites
from tests.guard.places import codes
from tests.live import Service
from winnow.forecaster.silence import silence
from winnow.forecaster.state import Key
from winnow.forecaster.state.fits import Fit
from winnow.kinds.wind.kind import Wind
from winnow.kinds.wind.learners import Xgboost
from winnow.schedule.live import GRACE_SECONDS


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


def test_forecasts_that_went_out_behind_a_backlog_are_each_revised_once(tmp_path):
    service = Service(tmp_path, {"farm": sites.FARM | {"models": ["power_curve"]}}, "2021-03-01")
    hasty = service.run("2021-03-02 10:00", 3 * GRACE_SECONDS, ingest_lag=10**6)
    assert ["ingest_behind" in codes(message) for message in hasty] == [True, True]
    service.receive(
        "weather", sites.wind_farm(sites.hours("2021-03-02", 2))["weather"], "2021-03-02 08:00"
    )
    revised = service.run("2021-03-02 10:01", 30)
    assert [(m["revision"], len(m["points"]), m["fallback"]) for m in revised] == [
        (1, 14, None),
        (1, 24, None),
    ]
    assert not [message for message in revised if "ingest_behind" in codes(message)]


def test_a_run_that_comes_just_after_a_gate_does_not_take_its_place(tmp_path):
    service = Service(tmp_path, {"farm": sites.FARM | {"intraday_hours": 2}}, "2021-03-01 06:50")
    (run, *_) = sites.wind_farm(sites.hours("2021-03-02", 1))["weather"]
    service.receive("weather", run, "2021-03-01 07:00:02")
    sent = service.run("2021-03-01 07:00:03")
    assert [message["issued_at"][11:] for message in sent] == ["07:00:00Z", "07:00:02Z"]


def test_a_withdrawal_brings_an_intraday_forecast_without_that_run(tmp_path):
    farm = sites.FARM | {"intraday_hours": 2, "models": ["power_curve"]}
    service, runs = (
        Service(tmp_path, {"farm": farm}, "2021-03-01 07:10"),
        sites.wind_farm(sites.hours("2021-03-01", 1))["weather"],
    )
    service.receive("weather", runs, "2021-03-01 05:20")
    assert service.run("2021-03-01 07:20")[0]["fallback"] is None
    taken_back = {"source": "farm", "issued_at": runs[0]["issued_at"], "withdraw": True}
    service.receive("weather", taken_back, "2021-03-01 07:30")
    (forecast,) = service.run("2021-03-01 07:30")
    assert (forecast["issued_at"][11:16], forecast["fallback"][:10]) == ("07:30", "no weather")


def test_an_old_reading_that_is_sent_again_retrains_nothing_unless_it_has_changed(farm):
    feeds = sites.wind_farm(sites.hours("2021-01-20", 39))
    for topic, messages in feeds.items():
        farm.receive(topic, messages, "2021-03-01 08:00")
    farm.run("2021-03-01 08:00")
    for mw, minute, retrained in ((feeds["generation"][5]["power_mw"], 20, False), (1, 40, True)):
        farm.written.clear()
        farm.receive(
            "generation", feeds["generation"][5] | {"power_mw": mw}, f"2021-03-01 08:{minute}"
        )
        farm.run(f"2021-03-01 08:{minute}")
        assert (Key(Fit, "series:farm", "day_ahead", "forest") in farm.written) == retrained


@pytest.mark.parametrize("down_on", [None, 43], ids=["running", "down when a result came"])
def test_day_after_day_a_market_is_corrected_and_bids_as_in_a_replay(tmp_path, down_on):
    times, series = sites.hours("2021-01-01", 48), {"spot": sites.MARKET | {"models": ["ridge"]}}
    prices = sites.spot_market(times)["market"]
    service = Service(tmp_path, series, "2021-02-10 06:00")
    service.receive("market", prices[: 24 * 41], "2021-02-10 06:00")
    service.run("2021-02-10 06:00")
    service.sent, sent = lambda topic: [], service.sent
    for day in range(40, 47):
        today = str(times[24 * day].date())
        service.run(f"{today} 07:00")
        service.run(f"{today} 09:00")
        service.receive("market", prices[24 * (day + 1) : 24 * (day + 2)], f"{today} 10:00")
        if day != down_on:
            service.run(f"{today} 10:00")
    feeds = {
        "market": [m | {"available_at": "2021-02-10T06:00Z"} for m in prices[24 * 40 : 24 * 41]]
    }
    feeds["market"] += prices[: 24 * 40] + prices[24 * 41 :]
    replayed = sites.replayed(
        tmp_path / "replay", series, feeds, "2021-02-10 06:00", "2021-02-16 11:00"
    )
    for topic in ("corrections", "forecasts", "bids", "scores"):
        assert len(replayed[topic]) == 7
        assert sent(topic) == replayed[topic]
    assert replayed["bids"][-1]["points"][0]["correction"]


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


@pytest.mark.parametrize("method", ["fit", "predict"])
def test_a_model_that_fails_stops_no_other_and_is_warned_of(tmp_path, monkeypatch, method):
    series = {"farm": sites.FARM | {"models": ["forest", "xgboost"]}}
    monkeypatch.setattr(Xgboost, method, lambda *_: 1 / 0)
    feeds = sites.wind_farm(sites.hours("2021-01-01", 45))
    topics = sites.replayed(tmp_path, series, feeds, "2021-02-10", "2021-02-10 10:00")
    (forecast,) = topics["forecasts"]
    assert (forecast["model"], forecast["fallback"], codes(forecast)) == (
        "forest",
        None,
        ["model_failed"],
    )
    assert "xgboost (ZeroDivisionError" in forecast["warnings"][0]["message"]
    assert [alert["code"] for alert in topics["alerts"]] == ["model_failed"]


@pytest.mark.parametrize(
    ("sent_every", "quiet_hours", "silent"),
    [("5min", 1, True), ("1h", 1, False), ("1D", 26, False), ("1D", 35, True)],
)
def test_silence_is_judged_by_the_feeds_own_cadence(tmp_path, sent_every, quiet_hours, silent):
    last = pd.Timestamp("2021-03-01T09:00Z") - quiet_hours * sites.HOUR
    times = pd.date_range(end=last - pd.Timedelta("5min"), periods=3000, freq="5min")
    came = last - (last - times - pd.Timedelta("5min")).floor(sent_every)
    feeds = {
        "load": [
            m | {"available_at": t.isoformat()}
            for m, t in zip(sites.town(times)["load"], came, strict=True)
        ]
    }
    series = {"town": sites.TOWN | {"models": ["naive"], "retention": {"enabled": False}}}
    topics = sites.replayed(tmp_path, series, feeds, "2021-03-01 09:00", "2021-03-01 09:01")
    assert (
        codes(topics["forecasts"][0])
        == [a["code"] for a in topics["alerts"]]
        == ["feed_silent"] * silent
    )


def test_a_feed_that_comes_daily_and_two_days_behind_is_silent_only_when_it_stops(tmp_path):
    service = Service(tmp_path, {"town": sites.TOWN}, "2021-01-20")
    load, town = sites.town(sites.hours("2021-01-01", 30))["load"], service.settings.series["town"]
    service.receive("load", load[: 24 * 17], "2021-01-20 08:00")
    for day in range(21, 27):
        service.receive("load", load[24 * (day - 4) : 24 * (day - 3)], f"2021-01-{day} 08:00")
        assert silence(service.store.facts, town, sites.at(f"2021-01-{day + 1} 07:59")) is None
    assert "2021-01-26T08:00" in silence(service.store.facts, town, sites.at("2021-01-27 16:00"))


def test_a_markets_gate_does_not_wait_long_for_a_day_of_results(tmp_path):
    spot = sites.MARKET | {"resolution": "15min", "published": "+5min", "models": ["naive"]}
    service = Service(tmp_path, {"spot": spot}, "2021-02-28 09:30")
    times = pd.date_range("2021-02-28 10:00", "2021-03-01 08:00", freq="15min", tz="UTC")
    for time, result in zip(times, sites.spot_market(times)["market"], strict=True):
        service.receive("market", result, str(time.tz_localize(None) + pd.Timedelta("20min")))
    assert len(service.run("2021-03-01 09:00", GRACE_SECONDS + 1)) == 1


def test_a_weather_run_brings_one_intraday_forecast_without_the_usual_pause(tmp_path):
    service = Service(tmp_path, {"farm": sites.FARM | {"intraday_hours": 2}}, "2021-03-01 07:10")
    run = sites.wind_farm(sites.hours("2021-03-01", 1))["weather"]
    service.receive(
        "weather", [m | {"issued_at": "2021-03-01T06:00Z"} for m in run], "2021-03-01 07:20"
    )
    (forecast,) = service.run("2021-03-01 07:20", seconds=2)
    assert (forecast["product"], forecast["issued_at"]) == ("intraday", "2021-03-01T07:20:00Z")
    assert service.run("2021-03-01 07:21") == []
