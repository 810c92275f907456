"""Two workers in a rehearsal, on servers of their own, which are killed, frozen and restarted.

The long form: pytest tests/agents/test_chaos.py -k replay -s -n 0 --faults 50
"""

import json
import random
import signal

import pandas as pd
import pytest
from sqlalchemy import text

from tests import sites
from tests.fleet import Fleet
from tests.processes import WINNOW, free_port, get, listening, running, wait_for, winnow
from tests.servers import Broker, Postgres
from tests.topics import in_order, received, send
from winnow.schemas.durations import EVER
from winnow.store.store import Store

TOPICS = ["forecasts", "bids", "offers", "corrections", "scores", "valuations", "alerts"]
SERIES = {
    "farm": sites.FARM | {"intraday_hours": 2, "retention": {"every": "7d"}},
    "plant": sites.PLANT | {"models": ["physical"]},
    "total": {"kind": "portfolio", "timezone": "UTC", "members": ["farm", "plant"]}
    | {"offer": {"price": "spot", "imbalance": "late", "impact": 0.5}},
    "spot": sites.MARKET | {"models": ["ridge"], "inputs": ["total"]},
    "late": sites.IMBALANCE,
    "north": sites.REGION | {"pool": "all", "models": ["pooled"]},
    "south": sites.REGION | {"pool": "all", "models": ["pooled"]},
}
BAD = [b"{", None, {"series": "nobody", "start": "1990-01-01", "power_mw": 1}]


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with Broker(tmp_path_factory.mktemp("kafka")) as broker, Postgres() as postgres:
        broker.start()
        postgres.start()
        yield broker, postgres


def archive(count):
    """Old readings of a series of their own, to make ingest last through some faults."""
    starts = pd.date_range("1990", periods=count, freq="5min").strftime("%Y-%m-%dT%H:%MZ")
    readings = [{"series": "archive", "start": t, "power_mw": n} for n, t in enumerate(starts)]
    return [readings[first : first + 20] for first in range(0, count, 20)]


def scalar(url, query):
    with Store(url) as store, store.engine.connect() as connection:
        return connection.scalar(text(query)) or 0


def test_through_every_fault_two_workers_send_what_replay_does(tmp_path, servers, request):
    faults, seed = map(request.config.getoption, ("--faults", "--chaos-seed"))
    days, old_readings = 4 + 2 * faults, 10_000 * faults
    times = sites.hours("2021-01-01", 85 + days)
    energy = [m for name in ("north", "south") for m in sites.region("2017", "2022-12", name)]
    feeds = sites.wind_farm(times) | sites.spot_market(times) | {"consumption": energy}
    feeds = sites.together(feeds, sites.solar_plant(times), sites.imbalance_market(times))
    span = ["--from", times[24 * 83].isoformat(), "--to", times[-24 * 2].isoformat()]
    kafka, url = servers[0].topics(), servers[1].database()
    series = SERIES | {"archive": sites.TOWN | {"resolution": "5min", "models": ["naive"]}}
    config = sites.write_site(tmp_path, series, feeds, kafka=kafka, store={"url": url})
    winnow("replay", config, *span, "--out", tmp_path)
    for topic, messages in feeds.items():
        send(kafka, topic, *messages)
    send(kafka, "load", *BAD, *archive(old_readings))
    facts = old_readings + sum(map(len, feeds.values()))

    progress = (
        "SELECT (SELECT coalesce(sum(version), 0) FROM cursors) + coalesce(sum(loose), 0) "
        "+ (SELECT coalesce(sum(size), 0) FROM blocks) FROM streams"
    )
    with Fleet([WINNOW, "worker", config, *span], tmp_path, servers, seed) as fleet:
        kinds = [
            fleet.kill_worker,
            fleet.freeze_worker,
            fleet.restart_broker,
            fleet.restart_database,
        ]
        plan, chance = [kinds[number % 4] for number in range(faults)], random.Random(seed)
        chance.shuffle(plan)
        for fault in plan:
            goal = scalar(url, progress) + chance.randint(1, 20)
            wait_for(lambda goal=goal: scalar(url, progress) >= goal, 180)
            assert [worker.poll() for worker in fleet.workers] == [None, None]
            print(f"{fault.__name__} at {scalar(url, progress) - facts:+} from the end of ingest")
            fault()
        assert [worker.wait(180 + 10 * faults) for worker in fleet.workers] == [0, 0]

    with Store(url) as store:
        assert sum(len(store.facts.read(s, -EVER, EVER)) for s in store.facts.revisions()) == facts
    assert len(received(kafka, "dead-letters")) == len(BAD)
    for topic in TOPICS:
        lines = (tmp_path / f"{topic}.jsonl").read_text().splitlines()
        replayed, sent = (
            [message for message in messages if message["series"] != "archive"]
            for messages in (in_order(map(json.loads, lines)), received(kafka, topic))
        )
        assert replayed or topic == "alerts"
        assert sent == replayed


# Last in its file, since it leaves the servers down.
def test_a_worker_waits_for_servers_at_its_start_and_stops_cleanly_without_them(tmp_path, servers):
    (broker, postgres), port = servers, free_port()
    kafka, listen = broker.topics(), {"listen": f"127.0.0.1:{port}"}
    tables = {"kafka": kafka, "store": {"url": postgres.database()}, "metrics": listen}
    config, log = sites.write_site(tmp_path, {"farm": sites.FARM}, **tables), tmp_path / "log"
    broker.stop(signal.SIGKILL)
    postgres.stop(signal.SIGINT)
    with running([WINNOW, "worker", config], log) as worker:
        for server, complaint in ((postgres, "Check store.url"), (broker, "Check kafka.bootstrap")):
            wait_for(lambda text=complaint: text in log.read_text() and listening(port))
            assert (get(port, "/healthz")[0], get(port, "/readyz")[0]) == (200, 503)
            server.start()
        wait_for(lambda: get(port, "/readyz")[0] == 200)
        send(kafka, "generation", b"{")
        wait_for(lambda: received(kafka, "dead-letters"))
        broker.stop(signal.SIGKILL)
        postgres.stop(signal.SIGINT)
        worker.terminate()
        assert worker.wait(30) == 0
    assert all(json.loads(line)["message"] for line in log.read_text().splitlines())
