"""Each stream's row, which says what it holds without a look at its facts."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields, replace
from operator import attrgetter

from sqlalchemy import Connection

from winnow.store.database import execute_many, upsert
from winnow.store.lookups import Lookup
from winnow.store.tables import streams
from winnow.timeline.facts import Stream


@dataclass(slots=True)
class StreamState:
    """The columns of `streams`, where they are described."""

    id: int
    revision: int
    backfills: int
    withdrawn_at: int | None
    last_time: int
    last_run: int
    last_known: int
    chunks: int
    loose: int


States = dict[Stream, StreamState]
_ID, *_COUNTS = (field.name for field in fields(StreamState))
_READ = Lookup(
    "its_topic text, its_name text",
    ", ".join([_ID, *_COUNTS]),
    "streams",
    "topic = its_topic AND name = its_name",
)
_LOCK = replace(_READ, locks=True)
_SAVE = f"UPDATE streams SET {', '.join(f'{name} = ?' for name in _COUNTS)} WHERE id = ?"


def read_states(connection: Connection, among: Iterable[Stream], lock: bool = False) -> States:
    """Those of the streams that the store knows. With `lock`, no other writer can have them."""
    names = sorted(among)  # In one order, so that two workers' locks cannot cross.
    rows = (_LOCK if lock else _READ).rows(connection, names)
    return {names[place]: StreamState(*row) for place, *row in rows}


def locked_states(connection: Connection, wanted: Collection[Stream]) -> States:
    """Every one of the streams, made if it is new, and locked until this transaction ends."""
    known = read_states(connection, wanted)
    # Even an insert that does nothing uses up an id, so only new streams are inserted.
    if unknown := sorted(stream for stream in wanted if stream not in known):
        rows = [stream._asdict() | {"revision": 0, "backfills": 0} for stream in unknown]
        connection.execute(upsert(connection, streams).on_conflict_do_nothing(), rows)
    elif connection.engine.name == "sqlite":  # The transaction has locked all of it.
        return known
    return read_states(connection, wanted, lock=True)


def save_states(connection: Connection, states: Iterable[StreamState]) -> None:
    """Write back locked states."""
    execute_many(connection, _SAVE, list(map(attrgetter(*_COUNTS, _ID), states)))
