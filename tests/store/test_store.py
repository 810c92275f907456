import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from winnow.schemas.errors import UserError
from winnow.schemas.outputs import DeadLetter
from winnow.store.documents import Document
from winnow.store.store import Outcome, Store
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
        outcome = Outcome([letter(name)], {"state": Document({"by": name}, {})})
        assert any_store.commit(moved, outcome) is committed
    assert any_store.documents.header("state") == {"by": "first"}
    (message,) = any_store.messages.unsent()
    any_store.messages.mark_sent([message])
    assert any_store.messages.unsent() == []


def test_a_lease_keeps_others_off_until_it_runs_out(any_store):
    any_store.cursors.begin(["task"], 100)
    cursor, lease = any_store.cursors.read()["task"], any_store.cursors.lease
    turns = [("a", 100), ("b", 109), ("a", 109), ("b", 118), ("b", 119)]
    assert [lease(cursor, who, now, 10) for who, now in turns] == [True, False, True, False, True]


def test_a_store_from_a_newer_release_is_refused(tmp_path):
    with Store(f"sqlite:///{tmp_path}/a.db") as store, store.engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(UserError, match="newer winnow"):
        Store(f"sqlite:///{tmp_path}/a.db")


def test_a_password_is_not_shown_when_the_database_refuses(postgres):
    with pytest.raises(UserError, match="does not exist") as refusal:
        Store(postgres.replace("winnow@", "winnow:hunter2@") + "/absent")
    assert "hunter2" not in str(refusal.value)
