import json
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import numpy as np
import pytest

from tests import sites
from tests.processes import winnow
from tests.sites import at, replayed
from winnow.config import load_settings
from winnow.feeds.files import read_files
from winnow.forecaster.pool import pools_of
from winnow.forecaster.training_rows import pool_samples
from winnow.kinds.parts.schedule import DaysAndHours
from winnow.kinds.wind.kind import Wind
from winnow.replay import run_steps
from winnow.schemas.outputs import Valuation
from winnow.store.store import Store

SPOILED = set(range(3, 120, 5))


def spoiled_farm():
    feeds = sites.wind_farm(sites.hours("2021-01-01", 135))
    for hour, reading in enumerate(feeds["generation"]):
        reading["power_mw"] *= 0.4 if hour // 24 in SPOILED else 1
    return feeds


def farm(**retention):
    return {"farm": sites.FARM | {"retention": retention}}


def first_valuation(folder, series, feeds):
    return replayed(folder, series, feeds, "2021-05-01", "2021-05-01 01:00")["valuations"][0]


def test_unflagged_curtailment_is_found_and_pruned_and_the_forecasts_gain(tmp_path):
    pruning, keeping = (
        replayed(tmp_path, farm(enabled=enabled), spoiled_farm(), "2021-05-01", "2021-05-14")
        for enabled in (True, False)
    )
    assert [m["issued_at"][:10] for m in pruning["valuations"]] == ["2021-05-01", "2021-05-07"]
    assert keeping["valuations"] == []
    days = pruning["valuations"][0]["samples"]
    kept, spoiled = np.array([d["kept"] for d in days]), np.isin(range(len(days)), list(SPOILED))
    assert kept[spoiled].mean() < 0.1
    assert kept[~spoiled].mean() > 0.9
    causes = [day["cause"] for day in days if day["reason"] == "low_value"]
    assert causes.count("output_cut") > 0.7 * len(causes)
    ours, theirs = (sum(s["pinball"] for s in topics["scores"]) for topics in (pruning, keeping))
    assert ours < 0.9 * theirs


def test_clean_data_is_kept_whole(tmp_path):
    days = first_valuation(tmp_path, farm(), sites.wind_farm(sites.hours("2021-01-01", 125)))
    assert [day["kept"] for day in days["samples"]] == [True] * 120


def test_a_limit_that_lasts_is_learnt_and_is_pruned_only_once_it_is_over(tmp_path):
    def pruned(limited_days):
        feeds = sites.wind_farm(sites.hours("2021-01-01", 125))
        for hour, reading in enumerate(feeds["generation"]):
            if hour // 24 in limited_days:
                reading["power_mw"] = min(reading["power_mw"], 50 + np.sin(hour))
        days = first_valuation(tmp_path, farm(), feeds)["samples"]
        return sum(day["reason"] == "low_value" for day in days)

    assert pruned(range(80, 125)) == 0
    assert pruned(range(40)) > 5


def test_days_with_hardly_a_reading_are_no_fault(tmp_path):
    feeds = sites.wind_farm(sites.hours("2021-01-01", 125))
    readings = enumerate(feeds["generation"])
    feeds["generation"] = [one for hour, one in readings if hour // 24 % 4 or hour % 24 == 9]
    assert all(day["kept"] for day in first_valuation(tmp_path, farm(), feeds)["samples"])


def test_a_forecast_does_not_read_a_new_day_that_is_like_the_pruned_ones(tmp_path):
    def forecast(last_day_share):
        feeds = spoiled_farm()
        for reading in feeds["generation"][24 * 123 : 24 * 124]:
            reading["power_mw"] *= last_day_share
        series = {"farm": farm()["farm"] | {"gate": "23:30"}}
        return replayed(tmp_path, series, feeds, "2021-05-01", "2021-05-05")["forecasts"][-1]

    sound, cut, cut_more = map(forecast, (1, 0.4, 0.3))
    assert "warnings" not in sound
    assert [warning["code"] for warning in cut["warnings"]] == ["suspect_readings"]
    assert sites.values(cut) == pytest.approx(sites.values(cut_more))


def test_pins_drops_storms_and_sick_days_are_each_listed_with_their_reason(tmp_path):
    feeds = spoiled_farm()
    for hour in range(24):
        feeds["generation"][24 * 20 + hour]["power_mw"] = -9999
        feeds["generation"][24 * 30 + hour]["power_mw"] = 12 + hour / 10
        feeds["weather"][24 * 30 + hour]["values"]["wind_speed_100m"] += 19 * np.sin(hour / 7.4)
    feeds["generation"].append(feeds["generation"][0] | {"start": "2015-01-01T00:00Z"})
    series = farm(pin=[date(2021, 1, 4)], drop=[date(2021, 1, 5)])
    old, *days = first_valuation(tmp_path, series, feeds)["samples"]
    assert (old["reason"], len(days)) == ("too_old", 120)
    reasons = [days[day]["reason"] for day in (3, 4, 8, 20, 30)]
    assert reasons == [None, "dropped", "low_value", "quality", None]
    assert {(day["value"], day["error"]) for day in (old, days[20])} == {(None, None)}
    assert days[30]["value"] < 0, "the storm is kept although its value is low"


def test_max_days_bounds_the_set_and_leaves_every_season(tmp_path):
    days = first_valuation(tmp_path, farm(max_days=60), spoiled_farm())["samples"]
    months = [day["start"][5:7] for day in days if day["kept"]]
    assert len(months) == 60
    assert min(map(months.count, ("01", "02", "03", "04"))) >= 14


def test_a_daily_loop_takes_in_each_new_day(tmp_path):
    topics = replayed(
        tmp_path, farm(every="1d"), spoiled_farm(), "2021-05-01 08:00", "2021-05-03 08:00"
    )
    assert [len(message["samples"]) for message in topics["valuations"]] == [121, 122, 123]


def test_a_feed_of_noise_is_worth_nothing_beside_a_vendors(tmp_path):
    feeds, random = sites.wind_farm(sites.hours("2021-01-01", 125)), np.random.default_rng(0)
    for run, reading in list(zip(feeds["weather"], feeds["generation"], strict=True)):
        vendor = {"forecast_mw": reading["power_mw"] + random.normal(0, 8)}
        if "T00:30" in run["time"]:
            noise = dict(zip("abcdefgh", random.normal(size=8), strict=True))
        feeds["weather"] += [run | {"source": "vendor", "values": vendor}]
        feeds["weather"] += [run | {"source": "noise", "values": noise}]
    series = {"farm": farm()["farm"] | {"drivers": ["farm", "vendor", "noise"]}}
    message = first_valuation(tmp_path, series, feeds)
    sources = {source["name"]: source for source in message["sources"]}
    assert sources["vendor"]["without"] > 10 * abs(sources["noise"]["without"])
    assert sources["vendor"]["value"] > 100 * abs(sources["noise"]["value"])


def test_inputs_of_no_value_are_dropped_where_the_real_model_agrees(tmp_path):
    times = sites.hours("2021-01-01", 125)

    def run(from_may):
        random = np.random.default_rng(0)
        noise = [
            {
                "source": "town",
                "issued_at": (day - 2 * sites.DAY).isoformat(),
                "time": day.isoformat(),
                "values": {n: random.normal() + from_may * (day.month == 5) for n in "abcdefgh"},
            }
            for day in times[::24]
        ]
        feeds = sites.town(times) | {"indicators": noise}
        series = {"town": sites.TOWN | {"models": ["regression"]}}
        return replayed(tmp_path, series, feeds, "2021-04-30", "2021-04-30 10:00")

    topics = run(0)
    features = topics["valuations"][0]["features"]
    assert {feature["name"] for feature in features if not feature["kept"]} == set("abcdefgh")
    assert topics["forecasts"] == run(5)["forecasts"]


@pytest.fixture
def live(tmp_path):
    config = sites.write_site(tmp_path, farm(), spoiled_farm())
    settings = load_settings(config)
    with Store(settings.store.url) as store, ThreadPoolExecutor(1) as pool:
        store.ingest(list(read_files(settings)))

        def days_trained_on(until):
            run_steps(store, settings, at("2021-05-01"), at(until), pool)
            product = Wind.schedule.main_product
            samples = pool_samples(
                store.facts, store.state.load(["farm"]), pools_of(settings)[0], product, at(until)
            ).samples
            return set(samples.day - at("2021-01-01") // 86400)

        yield config, store, days_trained_on


def test_an_undone_prune_stays_undone_at_the_next_revaluation(live):
    config, store, days_trained_on = live
    assert len(SPOILED & days_trained_on("2021-05-02")) < 3
    assert "are back" in winnow("unprune", config, "farm").stdout
    assert len(SPOILED - days_trained_on("2021-05-09")) < 3
    assert len(list(store.messages.newest(Valuation, "farm"))) == 2


def test_a_storm_is_still_trained_on_when_it_is_older_than_the_memory(live, monkeypatch):
    _, store, days_trained_on = live
    config = live[0]
    storm = json.loads((config.parent / "weather.jsonl").read_text().splitlines()[24 * 5 + 9])
    (config.parent / "weather.jsonl").write_text(
        json.dumps(storm | {"values": {"wind_speed_100m": 24}})
    )
    store.ingest([fact._replace(sent_ms=1) for fact in read_files(load_settings(config))])
    days_trained_on("2021-05-02")
    monkeypatch.setattr(Wind, "schedule", DaysAndHours(15 * 86400, memory=90 * 86400))
    old = {day for day in days_trained_on("2021-05-09") if day < 30}
    assert 5 in old
    assert len(old) < 5


def test_winnow_value_draws_the_days_and_carries_its_model_to_the_next_farm(tmp_path):
    other = sites.wind_farm(sites.hours("2021-01-01", 90), "other", seed=1)
    feeds = {topic: messages + other[topic] for topic, messages in spoiled_farm().items()}
    config = sites.write_site(tmp_path, {"farm": sites.FARM, "other": sites.FARM}, feeds)
    printed = winnow("value", config, "--permutations", 64, "--out", tmp_path).stdout
    worst = printed.split("Worst days: ")[1][:10]
    assert (at(worst) - at("2021-01-01")) // 86400 in SPOILED
    assert "Carried to other" in printed
    assert f'"name":"{worst}"' in (tmp_path / "value.html").read_text()
