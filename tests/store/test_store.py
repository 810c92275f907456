import time

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from winnow.forecaster.inspection import FaultCounts
from winnow.forecaster.outcome import Outcome
from winnow.forecaster.state import Key
from winnow.schemas.errors import ServerAway, UserError
from winnow.schemas.outputs import DeadLetter
from winnow.store.database import DATABASE_AWAY
from winnow.store.store import Store
from winnow.store.tables import metadata
from winnow.timeline.facts import Fact, Stream

FARM = Stream("generation", "it's; a farm")


def reading(time, known_at, mw, position=0):
    return Fact(FARM, time, known_at, {"power_mw": mw}, position=position)


def power(store, time, as_of):
    return store.facts.read(FARM, 0, 1000).track("power_mw").at(time, as_of)


def letter(name):
    return DeadLetter(
        id=name, series=None, issued_at=None, topic="t", where="", reason="", raw="\0"
    )


def test_the_migrations_make_the_declared_tables(any_store):
    with any_store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_read_sees_only_what_was_known_then(any_store):
    any_store.ingest([reading(10, 20, 1.0)])
    assert power(any_store, 10, 99) == 1
    any_store.ingest([reading(10, 30, 2.0)])
    assert np.isnan(power(any_store, 10, 19))
    assert (power(any_store, 10, 29), power(any_store, 10, 30)) == (1, 2)
    assert any_store.facts.next_arrival([FARM], 20) == 30
    assert any_store.facts.last_arrival([FARM], 29) == 20


def test_redelivery_changes_nothing(any_store):
    first = [reading(10, 20, 1.0, position=1)], [letter("a")], {("topic", 0): 2}
    any_store.ingest(*first)
    any_store.ingest([reading(10, 20, 2.0, position=2)], [], {("topic", 0): 3})
    any_store.ingest(*first)
    assert power(any_store, 10, 20) == 2
    assert any_store.messages.outbox_depth() == 1
    assert any_store.offsets.read() == {("topic", 0): 3}


def test_of_two_workers_that_do_one_step_only_the_first_commits(any_store):
    any_store.cursors.begin(["task"], 100)
    moved = any_store.cursors.read()["task"]._replace(done=100, version=1)
    for name, committed in (("first", True), ("second", False)):
        outcome = Outcome([letter(name)], {Key(FaultCounts, "farm"): FaultCounts(counts={name: 1})})
        assert any_store.commit(moved, outcome) is committed
    assert any_store.state.every(FaultCounts) == {"farm": FaultCounts(counts={"first": 1})}
    (message,) = any_store.messages.unsent()
    any_store.messages.mark_sent([message])
    assert any_store.messages.unsent() == []


def test_a_lease_keeps_others_off_until_it_runs_out(any_store):
    any_store.cursors.begin(["task"], 100)
    cursor, lease = any_store.cursors.read()["task"], any_store.cursors.lease
    turns = [("a", 100), ("b", 109), ("a", 109), ("b", 118), ("b", 119)]
    assert [lease(cursor, who, now, 10) for who, now in turns] == [True, False, True, False, True]


def test_the_offsets_of_a_topic_that_was_made_again_are_forgotten(any_store):
    any_store.offsets.follow({"a": "first", "b": "first"})
    any_store.ingest([], reached={("a", 0): 5, ("b", 0): 6})
    any_store.offsets.follow({"a": "second", "b": "first"})
    assert any_store.offsets.read() == {("b", 0): 6}


def test_a_window_that_slides_for_years_has_every_fact_and_its_corrections(any_store):
    day = 86400
    for today in range(0, 700, 5):
        any_store.ingest([reading(today * day, 0, 1.0), reading((today - 5) * day, 1, 2.0)])
        track = any_store.facts.read(FARM, (today - 10) * day, (today + 1) * day).track("power_mw")
        assert track.final().value.tolist()[-2:] == [2, 1]
    assert len(any_store.facts.read(FARM, 0, 700 * day).track("power_mw").final().time) == 140
    assert any_store.facts.outline(FARM, 6 * day, 0).tolist() == [0, 0, 5 * day, 5 * day]


def test_a_connection_that_the_server_ended_for_idling_counts_as_the_database_away(postgres_url):
    with Store(postgres_url) as store, store.engine.connect() as connection:
        connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = 1"))
        time.sleep(0.3)
        with pytest.raises(DATABASE_AWAY):
            connection.execute(text("SELECT 1"))


def test_a_store_from_a_newer_release_is_refused(any_url):
    with Store(any_url) as store, store.engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(UserError, match="newer winnow"):
        Store(any_url)


def test_a_password_is_not_shown_when_the_database_refuses(postgres):
    with pytest.raises(UserError, match="does not exist") as refusal:
        Store(postgres.url.replace("winnow@", "winnow:hunter2@") + "/absent?password=hunter2")
    assert not isinstance(refusal.value, ServerAway)
    assert "hunter2" not in str(refusal.value)
