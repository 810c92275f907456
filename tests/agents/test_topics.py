"""Topics are deleted, widened and denied under a running worker."""

import time

import pytest
from kafka.admin import (
    ACL,
    ACLFilter,
    ACLOperation,
    ACLPermissionType,
    ACLResourcePatternType,
    ConfigResource,
    ResourcePattern,
    ResourcePatternFilter,
    ResourceType,
)

from tests import sites
from tests.processes import wait_for, winnow
from tests.servers import Broker
from tests.service import Worker, hours_ago
from tests.topics import create, delete, produce, received, send

TOWN = sites.TOWN | {"models": ["naive"], "retention": {"enabled": False}}
SERIES = {"town": TOWN, "city": TOWN}


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with Broker(tmp_path_factory.mktemp("kafka")) as server:
        server.start_strictly()
        yield server


def reading(hours, series="town"):
    return {"series": series, "start": hours_ago(hours), "power_mw": hours}


def deny(broker, kind, name, operation):
    place = ResourcePattern(ResourceType[kind], name)
    rules = [("ALL", ACLPermissionType.ALLOW), (operation, ACLPermissionType.DENY)]
    with broker.admin() as admin:
        admin.create_acls([ACL("User:*", "*", ACLOperation[op], how, place) for op, how in rules])


def allow_all(broker):
    anywhere = ResourcePatternFilter(ResourceType.ANY, None, ACLResourcePatternType.ANY)
    with broker.admin() as admin:
        admin.delete_acls(
            [ACLFilter(None, None, ACLOperation.ANY, ACLPermissionType.ANY, anywhere)]
        )


def test_topics_come_and_go_and_the_rest_goes_on(tmp_path, broker, kafka):
    theirs = f"meters-{kafka['prefix']}"
    create(kafka, theirs)
    streams = [{"from": theirs, "topic": "load", "series": "city"}]
    with Worker(tmp_path, kafka, SERIES, streams=streams) as worker:
        worker.start().wait_ready()
        with broker.admin() as admin:
            load = worker.topic("load")
            found = admin.describe_configs([ConfigResource("topic", load)])["topic"][load]
            assert found["max.message.bytes"]["value"] == str(8 << 20), "the broker's own limit"

            admin.create_partitions({load: 3})
            wait_for(lambda: len(admin.describe_topics([load])[0]["partitions"]) == 3)
        produce(kafka, load, reading(9), partition=2)
        worker.wait_values("load", "town", [9])

        # A dead letter that is too large for its topic, which has also been deleted.
        delete(kafka, worker.topic("dead-letters"))
        produce(kafka, load, b"\1" * (2 << 20), max_request_size=4 << 20)
        wait_for(lambda: "0 messages wait to be sent. 1 dead letters" in worker.status())
        (letter,) = received(kafka, "dead-letters")
        assert letter["reason"].endswith("(raw is cut short)")

        delete(kafka, theirs)
        worker.wait_unready(f"has no topic '{theirs}'")
        assert wait_for(lambda: worker.alerts("topic_missing")) == [("city", "firing")]
        send(kafka, "load", reading(8))
        worker.wait_values("load", "town", [9, 8])

        worker.close()
        worker.start().wait_unready("has no topic")
        create(kafka, theirs)
        produce(kafka, theirs, reading(7))
        worker.wait_values("load", "city", [7])
        wait_for(lambda: worker.alerts("topic_missing")[1:] == [("city", "resolved")])
        worker.wait_ready()


@pytest.mark.parametrize(
    ("kind", "name", "operation"),
    [("GROUP", "", "READ"), ("TOPIC", ".weather", "READ"), ("TOPIC", ".bids", "WRITE")],
)
def test_a_denial_at_the_start_names_the_permission(tmp_path, broker, kafka, kind, name, operation):
    send(kafka, "load")
    deny(broker, kind, name := kafka["prefix"] + name, operation)
    said = winnow("worker", Worker(tmp_path, kafka, SERIES).config, status=2).stderr
    assert f"denies {operation} on the {kind.lower()} {name}." in said


def test_a_denial_later_on_is_told_with_its_cause_and_stops_nothing_else(tmp_path, broker, kafka):
    with Worker(tmp_path, kafka, SERIES) as worker:
        worker.start().wait_ready()
        deny(broker, "TOPIC", worker.topic("dead-letters"), "WRITE")
        deny(broker, "TOPIC", worker.topic("weather"), "READ")
        worker.wait_unready(f"denies READ on the topic {worker.topic('weather')}")
        send(kafka, "load", b"{", reading(9))
        worker.wait_values("load", "town", [9])
        wait_for(lambda: len(worker.alerts("topic_denied")) == 2)
        stuck = f"Messages wait for {worker.topic('dead-letters')}: TopicAuthorizationFailed"
        worker.wait_unready(stuck)
        wait_for(lambda: stuck in worker.status())
        assert 'code="outbox_stuck"' in worker.page("/metrics")[1]

        allow_all(broker)
        wait_for(lambda: received(kafka, "dead-letters"))
        worker.wait_ready()
        deny(broker, "GROUP", kafka["group"], "READ")
        assert worker.process.wait(60) == 2
        assert "denies READ on the group" in worker.log.read_text()


def test_a_rehearsal_takes_nothing_from_the_live_workers(tmp_path, broker, kafka):
    theirs = f"meters-{kafka['prefix']}"
    create(kafka, theirs)
    produce(kafka, theirs, reading(30))
    streams, span = (
        [{"from": theirs, "topic": "load"}],
        ["--from", hours_ago(5), "--to", hours_ago(4)],
    )
    apart = kafka | {"prefix": f"{kafka['prefix']}-rehearsal"}
    rehearsal = Worker(tmp_path / "rehearsal", apart, SERIES, streams=streams)
    with (
        Worker(tmp_path, kafka, SERIES, streams=streams) as live,
        rehearsal,
        broker.admin() as admin,
    ):
        live.start().wait_values("load", "town", [30])
        rehearsal.start(*span)
        while rehearsal.process.poll() is None:
            assert len(admin.describe_groups([kafka["group"]])[kafka["group"]]["members"]) == 1
            time.sleep(0.1)
        assert rehearsal.process.returncode == 0
        assert rehearsal.track("load", "town").value.tolist() == [30]
