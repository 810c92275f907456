"""Records as plants write them."""

import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from tests import sites
from tests.processes import free_port
from tests.registry import AVRO, AVRO_KEY, JSON, Registry, framed
from winnow.config import load_settings
from winnow.feeds.letters import Origin
from winnow.feeds.messages import as_message
from winnow.feeds.records import Records
from winnow.feeds.registry import RegistryAway
from winnow.feeds.retake import retake
from winnow.schemas.errors import UserError
from winnow.schemas.settings import Settings

NOON = datetime(2021, 6, 2, 12, tzinfo=UTC)
COLUMNS = {"series": "$key", "part": "turbine.id", "start": "ts", "power_mw": "p"}
IN_JSON = {"turbine": {"id": 7}, "ts": NOON.isoformat(), "p": 1.25}
IN_AVRO = framed(AVRO, {"turbine": {"id": 7}, "ts": NOON, "p": Decimal("1.25")})
CONNECT = "org.apache.kafka.connect.data"
ENVELOPE = {
    "schema": {
        "type": "struct",
        "fields": [
            {"field": "turbine", "type": "struct", "fields": [{"field": "id", "type": "int32"}]},
            {"field": "ts", "type": "int64", "name": f"{CONNECT}.Timestamp"},
            {
                "field": "p",
                "type": "bytes",
                "name": f"{CONNECT}.Decimal",
                "parameters": {"scale": "2"},
            },
        ],
    },
    "payload": {"turbine": {"id": 7}, "ts": 1622635200000, "p": "fQ=="},  # The byte 125.
}
MEANT = {"series": "farm", "start": "2021-06-02T12:00:00Z", "power_mw": 1.25, "part": "7"}


@pytest.fixture
def registry():
    with Registry() as server:
        yield server


def settings(registry=None, **stream):
    stream = {"from": "scada", "topic": "generation", "columns": COLUMNS} | stream
    address = {"registry": registry.url} if registry else {}
    return Settings(series={"farm": sites.FARM | {"parts": 2}}, streams=[address | stream])


def decode(settings, value, key=b"farm"):
    raw = value if isinstance(value, bytes) else json.dumps(value).encode()
    (result,) = Records(settings).decode("scada", raw, Origin("here", 0), key)
    return result


@pytest.mark.parametrize(
    ("stream", "value", "key"),
    [
        ({}, IN_JSON, b"farm"),
        (
            {"key_format": "json", "columns": COLUMNS | {"series": "$key.site"}},
            IN_JSON,
            b'{"site": "farm"}',
        ),
        ({"format": "avro"}, IN_AVRO, b"farm"),
        ({"format": "avro", "key_format": "avro"}, IN_AVRO, framed(AVRO_KEY, "farm")),
        ({"format": "json-schema"}, framed(JSON, IN_JSON), b"farm"),
        ({"format": "connect"}, IN_JSON, b"farm"),
        (
            {"format": "connect", "key_format": "connect"},
            ENVELOPE,
            b'{"schema": null, "payload": "farm"}',
        ),
    ],
)
def test_each_format_gives_the_same_fact(registry, stream, value, key):
    is_framed = stream.get("format") in ("avro", "json-schema")
    fact = decode(settings(is_framed and registry, **stream), value, key)
    assert as_message(fact).items() > MEANT.items()


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (IN_JSON, "does not begin with a zero byte"),
        (framed(JSON, IN_JSON), "schema 2 is JSON, and not AVRO"),
        (framed(77, IN_JSON), "the registry has no schema 77"),
        (IN_AVRO[:-3], "not Avro of schema 1"),
        (IN_AVRO + b"\1", "bytes are left over"),
    ],
)
def test_bytes_that_are_not_in_the_format_are_a_dead_letter(registry, value, reason):
    assert reason in decode(settings(registry, format="avro"), value).reason


@pytest.mark.parametrize("fault", ["failing", "login", "absent"])
def test_a_registry_that_gives_no_answer_makes_no_dead_letter(registry, fault):
    registry.failing, registry.login = fault == "failing", fault == "login" and b"a:b"
    if fault == "absent":
        registry.url = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(RegistryAway, match=f"registry at {registry.url} failed"):
        decode(settings(registry, format="avro"), IN_AVRO)


def test_the_registrys_password_comes_from_the_environment(registry, monkeypatch):
    registry.login, stream = b"reader:se:cret", {"format": "avro", "registry_username": "reader"}
    with pytest.raises(UserError, match="WINNOW_REGISTRY_PASSWORD"):
        Records(settings(registry, **stream))
    monkeypatch.setenv("WINNOW_REGISTRY_PASSWORD", "se:cret")
    assert decode(settings(registry, **stream), IN_AVRO).part == "7"
    assert "se:cret" not in repr(settings(registry, **stream))


@pytest.mark.parametrize(("format", "value"), [("avro", IN_AVRO), ("connect", ENVELOPE)])
def test_a_record_that_was_read_in_the_wrong_format_can_be_taken_again(registry, format, value):
    letter = decode(settings(columns=COLUMNS | {"series": "site"}), value)
    (fact,) = retake(settings(format == "avro" and registry, format=format), [letter])
    assert as_message(fact).items() > MEANT.items()


@pytest.mark.parametrize(
    ("streams", "message"),
    [
        ([{"format": "avro"}], "`registry` is required"),
        ([{"registry": "http://127.0.0.1:1"}], "so set format"),
        (
            [{"format": "avro", "registry": "http://a:hunter2@127.0.0.1:1"}],
            "should hold no password",
        ),
        ([{}, {"format": "connect"}], "streams.1.format differs"),
    ],
)
def test_settings_that_cannot_work_are_refused(tmp_path, streams, message):
    streams = [{"from": "scada", "topic": "generation"} | stream for stream in streams]
    with pytest.raises(UserError, match=message) as refusal:
        load_settings(sites.write_site(tmp_path, {"farm": sites.FARM}, streams=streams))
    assert "hunter2" not in str(refusal.value)
