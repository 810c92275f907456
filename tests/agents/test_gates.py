"""Gates on the wall clock, with the real broker."""

import json
import time

import pandas as pd
from sqlalchemy import text

from tests import sites
from tests.processes import wait_for, winnow
from tests.registry import JSON, Registry, framed
from tests.service import Worker, noon_zone, now_ms
from tests.topics import create, in_order, produce, received, send
from winnow.schemas.outputs import stamp
from winnow.store.store import Store


def days_up_to_tomorrow(zone, days):
    tomorrow = pd.Timestamp.now(zone).normalize() + sites.DAY
    return pd.date_range(tomorrow - days * sites.DAY, periods=(days + 1) * 24, freq="h")


def gate_in(zone, seconds):
    return (pd.Timestamp.now(zone) + pd.Timedelta(seconds=seconds)).floor("s")


def test_a_forecast_that_could_not_wait_for_a_run_says_so_and_is_revised(tmp_path, kafka):
    zone, theirs = noon_zone(), f"runs-{kafka['prefix']}"
    feeds = sites.wind_farm(days_up_to_tomorrow(zone, 20))
    send(kafka, "generation", feeds["generation"][:-40])
    send(kafka, "weather", feeds["weather"][:-24])
    create(kafka, theirs)
    produce(kafka, theirs, framed(JSON, feeds["weather"][-24:]))
    gate = gate_in(zone, 3).strftime("%H:%M:%S")
    farm = sites.FARM | {"timezone": zone, "gate": gate, "models": ["power_curve"]}
    with Registry() as registry:
        registry.failing = True  # It holds ingest back, as a long backlog would.
        streams = [
            {"from": theirs, "topic": "weather", "format": "json-schema", "registry": registry.url}
        ]
        with Worker(tmp_path, kafka, {"farm": farm}, streams=streams) as worker:
            with Store(f"sqlite:///{tmp_path}/winnow.db") as store:  # It has run before.
                store.cursors.begin(["forecast/day_ahead/farm"], int(time.time()))
            worker.start()
            (hasty,) = wait_for(lambda: received(kafka, "forecasts"))
            registry.failing = False
            (revised,) = wait_for(lambda: received(kafka, "forecasts")[1:])
            wait_for(lambda: worker.alerts("ingest_behind")[1:])
    assert "ingest_behind" in [warning["code"] for warning in hasty["warnings"]]
    assert "ingest_behind" not in [warning["code"] for warning in revised.get("warnings", [])]
    assert (hasty["revision"], revised["revision"]) == (0, 1)
    assert (hasty["fallback"][:10], revised["fallback"]) == ("no weather", None)


def test_a_market_run_live_gives_what_replay_does_on_the_same_arrivals(
    tmp_path, kafka, postgres_url
):
    zone = noon_zone()
    prices = sites.spot_market(days_up_to_tomorrow(zone, 60))["market"]
    history, results = prices[:-24], prices[-24:]
    arrivals = [
        m | {"available_at": (pd.Timestamp(m["start"]).normalize() - 14 * sites.HOUR).isoformat()}
        for m in history
    ]
    send(kafka, "market", arrivals)
    spot, store = sites.MARKET | {"timezone": zone, "models": ["ridge"]}, {"url": postgres_url}
    # The roles take turns, so that the training is over before the gate however slow the machine.
    with Worker(tmp_path, kafka, {"spot": spot | {"gate": "23:00"}}, store=store) as worker:
        worker.start("--role", "stream")
        wait_for(lambda: len(worker.track("market", "spot", "price").time) == len(history))
    series = {"spot": spot | {"gate": gate_in(zone, 15).strftime("%H:%M:%S")}}
    with Worker(tmp_path, kafka, series, store=store) as worker:
        worker.start("--role", "jobs")
        wait_for(lambda: "Did train" in worker.log.read_text())
        worker.close()
        worker.start()
        (forecast,) = wait_for(lambda: received(kafka, "forecasts"))
        time.sleep(1)
        for half in (results[:12], results[12:]):
            produce(kafka, worker.topic("market"), half, stamp_ms=(sent := now_ms()))
            arrivals += [result | {"available_at": stamp(sent // 1000)} for result in half]
            time.sleep(1)
        wait_for(lambda: len(received(kafka, "corrections")) == 2)
    with Store(postgres_url) as store, store.engine.connect() as connection:
        trained = connection.scalar(text("SELECT done FROM cursors WHERE task LIKE 'train%'"))

    config = sites.write_site(tmp_path / "replay", series, {"market": arrivals})
    winnow("replay", config, "--from", stamp(trained), "--out", tmp_path)
    assert forecast["fallback"] is None
    for topic in ("forecasts", "bids", "corrections", "scores"):
        lines = (tmp_path / f"{topic}.jsonl").read_text().splitlines()
        assert received(kafka, topic) == in_order(map(json.loads, lines))
