"""A supplied forecast and the pretrained model, which runs on its real weights."""

import logging

import numpy as np
import pandas as pd
import pytest

import winnow
from tests import sites
from tests.live import Service
from winnow.api.threads import run_on_one_thread
from winnow.batch.run import next_forecasts
from winnow.config import load_settings
from winnow.forecaster.guard.profile import Profile
from winnow.forecaster.outside.quota import within_quota
from winnow.forecaster.outside.supplied import Supplied
from winnow.forecaster.pool import history_shape
from winnow.forecaster.record import Record
from winnow.forecaster.state import Key, State
from winnow.forecaster.state.fits import StoredProfile
from winnow.forecaster.state.outside import Age, Gain, SettledMixRecord, mix_record
from winnow.models import chronos
from winnow.models.model import LEVELS
from winnow.schemas.durations import DAY
from winnow.views.status import status_lines

TIMES = sites.hours("2021-01-01", 12)
SPAN = "2021-01-09", "2021-01-12"
TOWN = sites.TOWN | {"models": ["regression", "pretrained"], "retention": {"enabled": False}}


@pytest.fixture(autouse=True)
def as_by_default(monkeypatch):
    monkeypatch.delenv("WINNOW_PRETRAINED")


def replayed(folder, feeds=None, series=None, **settings):
    feeds = feeds or sites.town(TIMES)
    return sites.replayed(folder, series or {"town": TOWN}, feeds, *SPAN, **settings)


def total(topics, name="cost"):
    return sum(score[name] for score in topics["scores"])


@pytest.fixture(scope="module")
def young(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("WINNOW_PRETRAINED", raising=False)
        return replayed(tmp_path_factory.mktemp("young"))


def test_it_carries_a_young_series(tmp_path, young):
    assert all(forecast["weights"]["pretrained"] > 0.5 for forecast in young["forecasts"])
    assert all(sum(f["weights"].values()) == pytest.approx(1, abs=0.01) for f in young["forecasts"])
    assert total(young) < total(replayed(tmp_path, pretrained=False))


def test_it_sees_nothing_from_after_its_gate(tmp_path, young):
    feeds = sites.town(TIMES)
    for reading in feeds["load"][24 * 8 + 9 :]:
        reading["power_mw"] *= 1.1
    first, second, _ = replayed(tmp_path, feeds)["forecasts"]
    assert (first == young["forecasts"][0], second == young["forecasts"][1]) == (True, False)


def test_python_gives_what_replay_does(young):
    readings = pd.DataFrame(sites.town(TIMES)["load"]).astype({"start": "datetime64[s, UTC]"})
    town = winnow.Forecaster(**TOWN)
    table = town.backtest(readings, None, *(f"{day}T00:00Z" for day in SPAN))
    assert table.value.tolist() == [p["value"] for f in young["forecasts"] for p in f["points"]]


def test_a_forecast_between_gates_asks_it_there_and_then():
    readings = pd.DataFrame(sites.town(TIMES)["load"]).astype({"start": "datetime64[s, UTC]"})
    with_it, without = (
        winnow.Forecaster(**TOWN, **more)
        .fit(readings, at="2021-01-09T14:00Z")
        .predict("2021-01-09T15:00Z")
        for more in ({}, {"pretrained": False})
    )
    assert 0 < abs(with_it.value - without.value).max() < 100


def test_from_a_folder_it_gives_the_same(tmp_path, young):
    (tmp_path / "weights").symlink_to(chronos._fetched("amazon/chronos-2", 0))
    assert replayed(tmp_path, pretrained="weights")["forecasts"] == young["forecasts"]


@pytest.mark.parametrize("is_damaged", [False, True], ids=["no folder", "damaged"])
def test_without_it_all_runs_and_only_the_log_says_so(tmp_path, caplog, is_damaged):
    if is_damaged:
        (tmp_path / "weights").mkdir()
        for name in ("config.json", "model.safetensors"):
            (tmp_path / "weights" / name).write_text("cut short")
    with caplog.at_level(logging.WARNING):
        topics = replayed(tmp_path, pretrained="weights")
    assert topics == replayed(tmp_path, pretrained=False)
    assert caplog.text.count("without the pretrained model") == 1


def test_the_quota_is_kept(tmp_path):
    feeds = {"load": [one for name in "abc" for one in sites.town(TIMES, name)["load"]]}
    topics = replayed(tmp_path, feeds, dict.fromkeys("abc", TOWN), pretrained_quota=2)
    used = pd.DataFrame(topics["forecasts"]).query("model.str.contains('pretrained')")
    assert used.groupby("issued_at").size().tolist() == [2, 2, 2]


def test_the_quota_goes_to_those_that_gain_most_and_a_mature_farm_gets_only_a_trial(tmp_path):
    tables = dict.fromkeys(
        ["young", "old", "helped", "harmed"], sites.FARM | {"models": ["default"]}
    )
    every = load_settings(sites.write_site(tmp_path, tables)).series.values()
    ages = {
        name: Age(at=0, days=9 if name in ("young", "harmed") else 500, first_trained_at=0)
        for name in tables
    }
    gains = {"helped": Gain(at=0, share=0.2, days=20), "harmed": Gain(at=0, share=-0.1, days=20)}

    def chosen(quota, day):
        return [one.name for one in within_quota(every, ages, gains, quota, day * DAY)]

    assert (chosen(9, 1), chosen(1, 1)) == (["helped", "young"], ["helped"])
    assert ["old" in chosen(9, day) for day in (59, 60, 73, 74, 240)] == [0, 1, 1, 0, 1]


def test_a_live_gate_uses_it_only_if_it_was_asked_in_time_and_status_tells(tmp_path):
    service = Service(tmp_path, {"town": TOWN}, "2021-01-09 08:00")
    service.receive("load", sites.town(TIMES)["load"][: 24 * 8], "2021-01-09 07:59")

    def weights(*times):
        sent = [message for time in times for message in service.run(f"2021-01-{time}")]
        return sent[-1]["weights"]

    assert "pretrained" in weights("09 08:00", "09 08:55", "09 09:00")
    lines = "\n".join(status_lines(service.store, service.settings, sites.at("2021-01-09 09:01")))
    assert "amazon/chronos-2, which made 1 forecast at 2021-01-09T08:55" in lines
    assert "pretrained" not in weights("10 08:59", "10 09:00")


def test_a_correction_after_it_was_asked_wins(tmp_path):
    service, readings = (
        Service(tmp_path, {"town": TOWN}, "2021-01-09 08:00"),
        sites.town(TIMES)["load"][: 24 * 8],
    )
    service.receive(
        "load", [one | {"power_mw": 1000 * one["power_mw"]} for one in readings], "2021-01-09 07:59"
    )
    service.run("2021-01-09 08:00"), service.run("2021-01-09 08:55")
    service.receive("load", readings, "2021-01-09 08:57")
    service.run("2021-01-09 08:58")
    (forecast,) = service.run("2021-01-09 09:00")
    assert sites.values(forecast).mean() == pytest.approx(480, rel=0.2)


def test_it_is_not_asked_where_drivers_come_too_late_for_it(tmp_path, monkeypatch):
    feeds, farm = sites.wind_farm(TIMES), sites.FARM | {"models": ["forest", "pretrained"]}
    asked = []
    monkeypatch.setattr(chronos, "_answer", lambda _, question: asked.append(question))
    replayed(tmp_path, feeds, {"farm": farm | {"gate": "06:02"}})
    assert not asked
    replayed(tmp_path, feeds, {"farm": farm | {"gate": "06:06"}})
    assert len(asked) == 3


def test_winnow_is_little_worse_than_a_forecast_that_it_is_given(tmp_path):
    """The wind says little here, and the farm's level wanders, which only the vendor knows."""
    times, random = sites.hours("2021-01-01", 40), np.random.default_rng(0)
    feeds = sites.wind_farm(times)
    truth = 50 + 45 * np.sin(np.arange(len(times)) / 7.3)
    theirs = truth + random.normal(0, 1, len(times))
    for reading, weather, mw, said in zip(*feeds.values(), truth, theirs, strict=True):
        reading["power_mw"], weather["values"]["vendor"] = mw, said
    farm = sites.FARM | {"models": ["default"]}
    span = {"start": "2021-02-08T00:00Z", "end": "2021-02-09T00:00Z", "available_at": "2021-02-01"}
    feeds["availability"] = [span | {"series": "farm", "available_mw": 50, "reason": "outage"}]
    topics = sites.replayed(tmp_path, {"farm": farm}, feeds, "2021-02-04", "2021-02-08")
    assert topics["forecasts"][0]["weights"]["vendor"] > 0.5
    sent, days = np.concatenate(list(map(sites.values, topics["forecasts"][:3]))), slice(840, 912)
    assert abs(sent - truth[days]).mean() < 1.25 * abs(theirs - truth)[days].mean()
    assert "vendor" not in topics["forecasts"][-1]["weights"]


def test_a_supplied_forecast_is_left_out_once_the_readings_show_it_wrong(tmp_path):
    feeds, random = sites.wind_farm(sites.hours("2021-01-01", 24)), np.random.default_rng(0)
    for hour, (reading, weather) in enumerate(zip(*feeds.values(), strict=True)):
        reading["power_mw"] = mw = 50 + 35 * np.sin(hour / 7.3)
        weather["values"]["vendor"] = mw + random.normal() + 9 * (hour >= 21 * 24)
    farm = {"farm": sites.FARM | {"models": ["default"]}}
    topics = sites.replayed(tmp_path, farm, feeds, "2021-01-21", "2021-01-23", pretrained=False)
    assert ["vendor" in one["weights"] for one in topics["forecasts"]] == [True, False]


def test_another_supplier_does_not_inherit_a_record(tmp_path):
    series = load_settings(sites.write_site(tmp_path, {"farm": sites.FARM})).series["farm"]
    zeros, quantiles = np.zeros(1, int), np.zeros((3, 1, len(LEVELS)))
    record = Record.observed(zeros, zeros, quantiles, quantiles[0], np.ones(1), (0, 1))
    kept = SettledMixRecord(arrays=vars(record), supplier="old")

    def days_known_of(supplier):
        profile = Profile.model_construct(supplied=Supplied(name=supplier, centres=[], errors=[]))
        stored = StoredProfile.model_construct(shape=history_shape(series), profile=profile)
        state = State({Key(type(one), "farm", "day_ahead"): one for one in (kept, stored)})
        return len(mix_record(state, series, "day_ahead").day)

    assert (days_known_of("old"), days_known_of("new")) == (1, 0)


def test_a_first_run_over_the_quota_gives_it_to_the_young(tmp_path):
    long = sites.hours("2020-09-01", 134)
    feeds = {"load": sites.town(long, "a")["load"] + sites.town(TIMES, "b")["load"]}
    config = sites.write_site(tmp_path, dict.fromkeys("ab", TOWN), feeds, pretrained_quota=1)
    (folder := tmp_path / "kept").mkdir()
    now = sites.at("2021-01-10 09:00")
    made = next_forecasts(load_settings(config), folder, now, now, run_on_one_thread).messages
    assert [one.series for one in made if "pretrained" in one.weights] == ["b"]
