import json
import struct
from types import SimpleNamespace

from sqlalchemy import text

from tests import sites
from winnow.agents.ingest import Ingest
from winnow.feeds.intake import Intake
from winnow.feeds.records import Records
from winnow.schemas.outputs import DeadLetter
from winnow.schemas.settings import Settings
from winnow.store.store import Store
from winnow.streams.metrics import Metrics
from winnow.timeline.facts import Stream

SETTINGS, TOPIC = Settings(series={"town": sites.TOWN}), "winnow.load"
READINGS = sites.town(sites.hours("2021-01-01", 1))["load"][:3]


def ingest(store, identity="first"):
    place = {
        "topic": TOPIC,
        "partition": 0,
        "tp": (TOPIC, 0),
        "key": None,
        "headers": [],
        "timestamp": 0,
    }
    records = [
        SimpleNamespace(**place, offset=offset, value=json.dumps(reading).encode())
        for offset, reading in enumerate(READINGS)
    ]
    agent = Ingest(
        Records(SETTINGS), store, Metrics(SETTINGS, []), {TOPIC: identity}, None, {}, list
    )
    agent.store_records(records, sites.at("2021-01-01 05:00"))
    return agent


def assert_only_the_second_is_a_dead_letter(store):
    assert len(store.facts.read(Stream("load", "town"), 0, 1 << 32)) == 2
    (letter,) = store.messages.every(DeadLetter)
    assert (letter.topic, json.loads(letter.raw)) == ("load", READINGS[1])
    assert store.offsets.read() == {(TOPIC, 0): 3}


def test_a_record_that_the_database_will_not_take_is_a_dead_letter(postgres_url):
    with Store(postgres_url) as store:
        with store.engine.begin() as connection:
            second = struct.pack("<qd", sites.at("2021-01-01 01:00"), READINGS[1]["power_mw"])
            refusal = f"CHECK (position(decode('{second.hex()}', 'hex') IN body) = 0)"
            connection.execute(text(f"ALTER TABLE chunks ADD {refusal}"))
        ingest(store)
        assert_only_the_second_is_a_dead_letter(store)


def test_so_is_one_on_which_the_decoder_fails(any_store, monkeypatch):
    readings, second = Intake.readings, sites.at("2021-01-01 01:00")
    monkeypatch.setattr(
        Intake, "readings", lambda *a: 1 / 0 if second in a[2].start else readings(*a)
    )
    ingest(any_store)
    assert_only_the_second_is_a_dead_letter(any_store)


def test_offsets_of_a_topic_that_has_since_been_made_again_are_not_stored(any_store):
    any_store.offsets.follow({TOPIC: "second"})
    assert ingest(any_store, "first").must_rewind
    assert any_store.offsets.read() == {}
