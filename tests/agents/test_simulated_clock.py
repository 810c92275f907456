import json
import subprocess
import sys
from contextlib import closing

import pandas as pd
import pytest
from kafka import KafkaProducer

from tests import sites
from tests.processes import ROOT, WINNOW, running, wait_for, winnow
from tests.topics import in_order, received, send
from winnow.demo import auction
from winnow.kinds.registry import KINDS

SPAN = ["--from", "2021-03-24", "--to", "2021-04-03"]
TOPICS = ["forecasts", "bids", "corrections", "scores", "valuations", "alerts"]
PLAIN_REGION = sites.REGION | {"models": ["naive"]}
SERIES = {
    "farm": sites.FARM | {"retention": {"every": "7d"}},
    "plant": sites.PLANT,
    "spot": sites.MARKET | {"models": ["ridge"]},
    "north": sites.REGION | {"pool": "all"},
    "south": sites.REGION | {"pool": "all"},
    "town": sites.TOWN | {"models": ["regression"], "retention": {"enabled": False}},
    "tender": {"kind": "auction", "timezone": "UTC"},
    "city": sites.CITY | {"models": ["pooled"], "published": "+85d"},
    "regions": {"kind": "portfolio", "timezone": "UTC", "members": ["north", "south"]},
}


@pytest.fixture(scope="module")
def feeds():
    times = sites.hours("2021-01-01", 100)
    energy = [m for name in ("north", "south") for m in sites.region("2017", "2021-04", name)]
    feeds = sites.wind_farm(times) | sites.spot_market(times) | sites.town(times)
    for topic, messages in sites.solar_plant(times).items():
        feeds[topic] += messages
    weeks = pd.date_range("2020-09", "2021-04-10", freq="W", tz="UTC")
    feeds["market"] += auction.messages("tender", auction.simulate(weeks, shocks={}))
    return feeds | {"consumption": energy} | sites.cities(["city"], range(2010, 2021))


@pytest.fixture(scope="module")
def replay(feeds, tmp_path_factory):
    folder = tmp_path_factory.mktemp("replay")
    winnow("replay", sites.write_site(folder, SERIES, feeds), *SPAN, "--out", folder / "out")
    lines = {topic: (folder / f"out/{topic}.jsonl").read_text().splitlines() for topic in TOPICS}
    assert all(lines[topic] for topic in TOPICS[:5])
    assert {json.loads(line)["kind"] for line in lines["forecasts"]} == set(KINDS)
    assert not (folder / "winnow.db").exists()
    return {topic: in_order(map(json.loads, lines[topic])) for topic in TOPICS}


def test_a_worker_killed_twice_sends_what_replay_does(tmp_path, kafka, feeds, replay):
    config = sites.write_site(tmp_path, SERIES, feeds, kafka=kafka)
    winnow("feed", config)
    for forecasts in (1, 12):
        with running([WINNOW, "worker", config, *SPAN], tmp_path / "log") as worker:
            wait_for(lambda most=forecasts: len(received(kafka, "forecasts")) >= most)
            worker.kill()
        assert len(received(kafka, "forecasts")) < len(replay["forecasts"])
        # What comes after the simulation began is no part of it.
        send(kafka, "market", feeds["market"][24 * 85] | {"price": 9000})
    winnow("worker", config, *SPAN)
    assert {topic: received(kafka, topic) for topic in TOPICS} == replay


def test_a_new_store_reads_what_the_group_has_already_committed(tmp_path, kafka):
    feeds = {"consumption": sites.region("2019", "2021-04")}
    config = sites.write_site(tmp_path, {"region": PLAIN_REGION}, feeds, kafka=kafka)
    winnow("feed", config)
    winnow("worker", config, *SPAN)
    other_span = ["--from", "2021-04-06", "--to", "2021-05-05"]
    assert "holds a simulation" in winnow("worker", config, *other_span, status=2).stderr
    for file in tmp_path.glob("winnow.db*"):
        file.unlink()
    winnow("worker", config, *other_span)
    assert [m["issued_at"][:10] for m in received(kafka, "forecasts")] == [
        "2021-04-01",
        "2021-05-01",
    ]


def test_only_committed_transactions_are_read_and_ingest_still_catches_up(tmp_path, kafka):
    config = sites.write_site(tmp_path, {"region": PLAIN_REGION}, kafka=kafka)
    send(kafka, "consumption")
    options = {"bootstrap_servers": kafka["bootstrap"], "transactional_id": kafka["group"]}
    with closing(KafkaProducer(**options)) as producer:
        producer.init_transactions()
        producer.begin_transaction()
        figures = json.dumps(sites.region("2020-06", "2021-03")).encode()
        producer.send(f"{kafka['prefix']}.consumption", figures)
        producer.commit_transaction()
        producer.begin_transaction()
        for _ in range(200):
            producer.send(f"{kafka['prefix']}.consumption", b"aborted")
        producer.flush()
        producer.abort_transaction()
    winnow("worker", config, *SPAN)
    assert len(received(kafka, "forecasts")) == 1
    assert received(kafka, "dead-letters") == []


def test_the_example_producer_and_consumer_work(tmp_path, kafka):
    config = sites.write_site(tmp_path, {"farm": sites.FARM}, kafka=kafka)
    send(kafka, "generation")
    address, clients = [kafka["bootstrap"], kafka["prefix"]], ROOT / "examples/clients"
    reading = ["farm", "2021-03-20T07:00Z", "61.5"]
    subprocess.run([sys.executable, clients / "produce.py", *address, *reading], check=True)
    winnow("worker", config, "--from", "2021-03-20", "--to", "2021-03-21")
    with running([sys.executable, clients / "consume.py", *address], log := tmp_path / "log"):
        wait_for(lambda: log.read_text().count("farm day_ahead 2021-03-21T") == 24)
    assert "Last reading:  2021-03-20T08:00:00Z" in winnow("status", config).stdout
