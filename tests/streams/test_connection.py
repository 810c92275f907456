"""TLS, SASL and the settings of new topics, on the real broker."""

import json
import os
from contextlib import closing

import pytest
from kafka import KafkaAdminClient
from kafka.admin import ConfigResource

from tests import sites
from tests.processes import winnow
from tests.servers import PASSWORD, USER, self_signed
from winnow.schemas.errors import ServerAway, UserError
from winnow.schemas.settings import Kafka
from winnow.streams.admin import Admin


@pytest.fixture
def scram(broker, kafka):
    broker.add_user()
    return kafka | {"bootstrap": broker.scram, "username": USER, "ca_file": str(broker.certificate)}


@pytest.fixture
def certified(broker, kafka):
    files = {"ca_file": broker.certificate, "cert_file": broker.certificate, "key_file": broker.key}
    return kafka | {"bootstrap": broker.tls} | {name: str(path) for name, path in files.items()}


@pytest.mark.parametrize("way", ["scram", "certified"])
def test_both_clients_are_let_in_and_the_password_is_never_shown(tmp_path, request, way):
    feeds, kafka = {"consumption": sites.region("2020-06", "2021-03")}, request.getfixturevalue(way)
    series = {"region": sites.REGION | {"models": ["naive"]}}
    config = sites.write_site(tmp_path, series, feeds, kafka=kafka)
    env = os.environ | ({"WINNOW_KAFKA__PASSWORD": PASSWORD} if way == "scram" else {})
    winnow("feed", config, env=env)
    worker = winnow("worker", config, "--from", "2021-03-20", "--to", "2021-04-05", env=env)
    forecast = json.loads(winnow("tail", config, "forecasts", "--no-follow", env=env).stdout)
    assert forecast["issued_at"] == "2021-04-01T00:00:00Z"
    assert PASSWORD not in worker.stderr


@pytest.mark.parametrize("mistake", ["password", "stranger", "no password", "no file"])
def test_a_refusal_names_its_cause_and_is_not_waited_out(tmp_path, scram, mistake):
    change, cause = {
        "password": ({"password": "hunter2"}, "kafka.username, its password"),
        "stranger": (
            {"ca_file": self_signed(tmp_path, "other")[0]},
            "self.signed certificate. Check kafka.ca_file",
        ),
        "no password": ({"password": None}, "WINNOW_KAFKA__PASSWORD"),
        "no file": ({"ca_file": tmp_path / "absent.pem"}, "kafka.ca_file: cannot read"),
    }[mistake]
    with pytest.raises(UserError, match=cause) as refusal:
        Admin(Kafka(**scram | {"password": PASSWORD} | change))
    assert not isinstance(refusal.value, ServerAway)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(("retention", "ms"), [("2d", "172800000"), ("forever", "-1")])
def test_new_topics_keep_their_records_as_long_as_asked(kafka, retention, ms):
    with closing(Admin(Kafka(**kafka, retention=retention))) as admin:
        admin.ensure_topics()
    topic = f"{kafka['prefix']}.weather"
    with closing(KafkaAdminClient(bootstrap_servers=kafka["bootstrap"])) as admin:
        found = admin.describe_configs([ConfigResource("topic", topic)])
    assert found["topic"][topic]["retention.ms"]["value"] == ms


def test_more_copies_than_brokers_are_refused(kafka):
    with (
        closing(Admin(Kafka(**kafka, replication=3))) as admin,
        pytest.raises(UserError, match=r"only 1 broker.*kafka\.replication"),
    ):
        admin.ensure_topics()
