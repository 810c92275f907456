import json
from contextlib import closing

from kafka import KafkaAdminClient, KafkaProducer

from tests import sites
from tests.processes import winnow
from tests.sites import at
from tests.topics import received
from winnow.config import load_settings
from winnow.feeds.letters import Origin
from winnow.feeds.records import Records
from winnow.schemas.settings import Settings
from winnow.store.store import Store
from winnow.timeline.facts import Stream

SERIES = {"farm": sites.FARM | {"parts": 2}}
TURBINES = {
    "topic": "generation",
    "columns": {"series": "farm", "part": "turbine.id", "start": "ts", "power_mw": "p"},
    "units": {"power_mw": "kW"},
    "time_format": "epoch_ms",
    "where": {"type": "scada"},
}
RUNS = {
    "topic": "weather",
    "source": "farm",
    "columns": {"time": "ts"},
    "values": {"wind_speed_100m": "wind.0"},
    "time_format": "epoch_ms",
    "issued": "D-1 05:00",
    "delay": "6h",
    "where": {"type": "run"},
}
NOON = at("2021-06-02 12:00")
READING = {"type": "scada", "farm": "farm", "turbine": {"id": 7}, "ts": 1000 * NOON, "p": 1500}
RUN = {"type": "run", "ts": 1000 * NOON, "wind": [8.5]}


def decode(message, sent):
    streams = [stream | {"from": "theirs"} for stream in (TURBINES, RUNS)]
    records = Records(Settings(series=SERIES, streams=streams))
    return records.decode(
        "theirs", json.dumps(message).encode(), Origin("here", 0, 1000 * at(sent))
    )


def test_a_record_is_known_when_it_is_sent_unless_it_is_backfill():
    assert decode(RUN, "2021-06-02 10:00")[0].available_at == at("2021-06-02 10:00")
    assert decode(RUN, "2021-06-02 11:01")[0].available_at == at("2021-06-01 11:00")
    assert decode(READING, "2021-07-01")[0].available_at == at("2021-06-02 13:00")


def test_a_dead_letter_keeps_the_item_as_it_came():
    bad = [READING | {"p": None}, READING | {"farm": "new"}, READING | {"p": 9e6}]
    good, *letters = decode([READING, *bad], "2021-07-01")
    assert (good.part, good.values["power_mw"]) == ("7", 1.5)
    assert [(x.topic, json.loads(x.raw)) for x in letters] == [("theirs", item) for item in bad]


def test_a_record_without_the_field_that_where_names_is_a_dead_letter():
    renamed = {("kind" if name == "type" else name): value for name, value in READING.items()}
    (letter,) = decode([renamed, READING | {"type": "heartbeat"}], "2021-07-01")
    assert (letter.reason, json.loads(letter.raw)) == (
        "it has no 'type', which `where` names",
        renamed,
    )


def test_a_run_that_comes_before_its_rule_says_was_issued_when_it_came():
    (fact,) = decode(RUN, "2021-05-30 10:00")
    assert fact.issued_at == fact.available_at == at("2021-05-30 10:00")


def test_a_worker_reads_a_users_topic_and_never_creates_it(tmp_path, kafka):
    topic, span = f"scada-{kafka['prefix']}", ["--from", "2021-06-03", "--to", "2021-06-03T01:00"]
    streams = [stream | {"from": topic} for stream in (TURBINES, RUNS)]
    rows = [{"start": f"2021-06-01T0{n}:00Z", "power_mw": mw} for n, mw in enumerate((1, 9000, 2))]
    feeds = {"generation": [row | {"series": "farm"} for row in rows]}
    config = sites.write_site(tmp_path, SERIES, feeds, kafka=kafka, streams=streams)
    assert f"has no topic '{topic}'" in winnow("worker", config, *span, status=2).stderr

    with closing(KafkaAdminClient(bootstrap_servers=kafka["bootstrap"])) as admin:
        assert topic not in admin.list_topics()
        admin.create_topics({topic: {"num_partitions": 1}})
        admin.wait_for_topics([topic])
    with closing(KafkaProducer(bootstrap_servers=kafka["bootstrap"])) as producer:
        for value in (json.dumps([READING, RUN]).encode(), b"{"):
            producer.send(topic, value).get()
    winnow("feed", config)
    winnow("worker", config, *span)

    letters = {letter["topic"]: letter for letter in received(kafka, "dead-letters")}
    assert letters[topic]["raw"] == "{"
    assert json.loads(letters["generation"]["raw"])["power_mw"] == 9000
    with Store(load_settings(config).store.url) as store:
        power, weather = (
            store.facts.read(Stream(name, "farm"), at("2021-06-01"), at("2021-06-03"))
            for name in ("generation", "weather")
        )
    assert power.column("power_mw")[[0, 2, 3]].tolist() == [1, 2, 1.5]
    assert power.column("refused")[1] == 1
    assert weather.column("wind_speed_100m").tolist() == [8.5]
    assert weather.available_at.tolist() == [at("2021-06-01 11:00")]
