"""What real producers send, on the real broker and the wall clock."""

import json
import time

import pandas as pd
import pytest
from sqlalchemy import text

from tests import sites
from tests.feeds.test_formats import COLUMNS, ENVELOPE, IN_AVRO
from tests.processes import wait_for, winnow
from tests.registry import Registry
from tests.service import Worker, hours_ago, now_ms
from tests.topics import create, produce, received, send
from winnow.config import load_settings
from winnow.store.store import Store

CODECS = ["gzip", "snappy", "lz4", "zstd"]
TOWN = sites.TOWN | {"models": ["naive"], "retention": {"enabled": False}}
NAMES = [*CODECS, "late", "fed", "stamps", "wide", "withdrawn", "many"]


@pytest.fixture(scope="module")
def worker(tmp_path_factory, broker, postgres):
    folder, series = tmp_path_factory.mktemp("producers"), dict.fromkeys(NAMES, TOWN)
    tables = {
        "store": {"url": postgres.database()},
        "files": [{"path": "a.jsonl", "topic": "load"}],
    }
    with Worker(folder, broker.topics(), series, **tables) as worker:
        send(worker.kafka, "load")
        produce(worker.kafka, worker.topic("load"), reading("late", 28, 1), stamp_ms=now_ms(26))
        yield worker.start().wait_ready()


def reading(series, hours, mw):
    return {"series": series, "start": hours_ago(hours), "power_mw": mw}


def run(source, issued, **values):
    return {"source": source, "issued_at": issued, "time": hours_ago(-20), "values": values}


def letters(worker, series):
    return [
        m["reason"] for m in received(worker.kafka, "dead-letters") if series in (m["raw"] or "")
    ]


@pytest.mark.parametrize("codec", CODECS)
def test_every_codec_is_read_by_the_worker_and_by_tail(worker, codec):
    batch = [reading(codec, 2 + n, 5) for n in range(50)]
    produce(worker.kafka, worker.topic("load"), batch, compression_type=codec)
    worker.wait_values("load", codec, [5] * 50)
    assert json.dumps(batch) in winnow("tail", worker.config, "load", "--no-follow").stdout


def test_a_backlog_larger_than_fausts_queue_is_stored_and_committed(worker, broker):
    count, topic = 12_000, worker.topic("load")
    with Store(load_settings(worker.config).store.url) as store, store.engine.begin() as holding:
        holding.execute(text("LOCK TABLE chunks"))
        send(worker.kafka, "load", *(reading("many", count + 2 - n, n % 90) for n in range(count)))
    worker.wait_values("load", "many", [n % 90 for n in range(count)])

    def committed():
        with broker.admin() as admin:
            (offsets,) = admin.list_group_offsets(worker.kafka["group"]).values()
        return sum(one.offset for place, one in offsets.items() if place.topic == topic)

    wait_for(lambda: committed() >= count)


def test_a_correction_25_hours_later_wins_from_when_it_came(worker):
    send(worker.kafka, "load", reading("late", 28, 2))
    worker.wait_values("load", "late", [2])
    track = worker.track("load", "late")
    assert track.at(track.time[0], time.time() - 600) == 1


def test_a_mended_file_wins_over_what_came_live(worker):
    send(worker.kafka, "load", reading("fed", 3, 1))
    worker.wait_values("load", "fed", [1])
    rows = [reading("fed", 3, 2), reading("fed", -8, 2)]
    worker.config.with_name("a.jsonl").write_text(json.dumps(rows))
    assert "start is later than" in winnow("feed", worker.config).stderr
    worker.wait_values("load", "fed", [2])


def test_wild_stamps_lose_nothing_and_the_future_is_a_dead_letter(worker):
    began, load, weather = time.time(), worker.topic("load"), worker.topic("weather")
    event_ms = int(pd.Timestamp(hours_ago(5)).timestamp() * 1000)
    for hours, stamp_ms in ((5, event_ms), (4, now_ms() // 1000), (3, now_ms() * 1000)):
        produce(worker.kafka, load, reading("stamps", hours, hours), stamp_ms=stamp_ms)
    produce(worker.kafka, load, reading("stamps", 2, "high"), stamp_ms=now_ms() * 1000)
    send(worker.kafka, "load", reading("stamps", -8, 1))
    send(worker.kafka, "weather", run("stamps", hours_ago(-8), x=1))
    produce(worker.kafka, weather, run("stamps", hours_ago(6), x=2), stamp_ms=now_ms(-20))
    worker.wait_values("load", "stamps", [5, 4, 3])
    worker.wait_values("weather", "stamps", [2], "x")
    assert worker.track("load", "stamps").available_at.min() >= int(began)
    wait_for(lambda: len(letters(worker, "stamps")) == 3)
    assert sorted(reason[:18] for reason in letters(worker, "stamps")) == [
        "issued_at is later",
        "power_mw should be",
        "start is later tha",
    ]


def test_too_many_names_are_refused(worker):
    send(worker.kafka, "weather", run("wide", hours_ago(1), **{f"n{n}": 1 for n in range(10_000)}))
    assert "over the limit of 500" in wait_for(lambda: letters(worker, "wide"))[0]


def test_a_run_is_withdrawn_by_command_and_readings_by_message(worker):
    runs = [run("withdrawn", hours_ago(hours), x=hours) for hours in (7, 1)]
    send(worker.kafka, "weather", runs)
    send(worker.kafka, "load", [reading("withdrawn", hours, hours) for hours in (4, 3, 2)])
    worker.wait_values("weather", "withdrawn", [1], "x")
    command = ["withdraw", worker.config, "weather", "withdrawn", "--issued-at"]
    assert "has no such weather" in winnow(*command, hours_ago(2), status=2).stderr
    assert "Would withdraw: 1" in winnow(*command, hours_ago(1), "--dry-run").stdout
    assert "Withdrawn: 1" in winnow(*command, hours_ago(1)).stdout
    send(worker.kafka, "load", {"series": "withdrawn", "start": hours_ago(3), "withdraw": True})
    worker.wait_values("weather", "withdrawn", [7], "x")
    worker.wait_values("load", "withdrawn", [4, 2])


def test_a_topic_waits_for_its_registry_and_the_others_go_on(tmp_path, kafka):
    avro, connect = (f"{name}-{kafka['prefix']}" for name in ("avro", "connect"))
    farm = sites.FARM | {"parts": 1}
    with Registry() as registry:
        mapping = {"topic": "generation", "columns": COLUMNS}
        streams = [
            mapping | {"from": avro, "format": "avro", "registry": registry.url},
            mapping | {"from": connect, "format": "connect"},
        ]
        registry.failing = True
        for topic in (avro, connect):
            create(kafka, topic)
        produce(kafka, avro, IN_AVRO, b"north", compression_type="zstd")
        with Worker(tmp_path, kafka, {"north": farm, "south": farm}, streams=streams) as worker:
            worker.start().wait_unready("Error in the backend data store")
            produce(kafka, avro, b"{", b"north")
            produce(kafka, connect, ENVELOPE, b"south")
            worker.wait_values("generation", "south", [1.25])
            assert received(kafka, "dead-letters") == []
            registry.failing = False
            worker.wait_values("generation", "north", [1.25])
            assert len(wait_for(lambda: received(kafka, "dead-letters"))) == 1
            worker.wait_ready()
            shown = winnow("tail", worker.config, avro, "--no-follow")
    assert json.loads(shown.stdout) == {
        "turbine": {"id": 7},
        "ts": "2021-06-02T12:00:00Z",
        "p": "1.25",
        "notes": [],
        "$key": "north",
    }
    assert "offset 1: it does not begin with a zero byte" in shown.stderr
