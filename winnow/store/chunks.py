"""A stream's newest facts: one row, a chunk, for those of each batch that have the same fields.

A chunk is written without reading anything. Its facts are loose until they are packed in blocks.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from struct import Struct
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from winnow.store.columns import (
    NO_FACTS,
    NUMBERS,
    STORED,
    Columns,
    Fields,
    fields_in,
    fields_text,
)
from winnow.store.database import execute_many
from winnow.store.lookups import Lookup
from winnow.store.stream_states import StreamState
from winnow.timeline.facts import Fact, checksum

_CHUNKS = Lookup("its_id bigint", "number, fields, body", "chunks", "stream = its_id")


class Chunk(NamedTuple):
    """Facts as they came. The `body` has each one's NUMBERS, and then its values."""

    fields: Fields
    body: bytes

    @classmethod
    def of(cls, facts: Columns) -> "Chunk":
        """Stored facts, to be written again."""
        return cls(facts.fields, facts.array.T.astype(STORED).tobytes())

    @property
    def size(self) -> int:
        """How many facts there are."""
        return len(self.body) // (STORED.itemsize * (len(NUMBERS) + len(self.fields)))


def chunks_of(facts: Iterable[Fact]) -> list[Chunk]:
    """Some facts of one stream, as one chunk for each set of fields."""
    records: dict[Fields, list[bytes]] = defaultdict(list)
    names = None
    for _, time, known_at, values, run, part, sent_ms, position, *_, repeated_ms in facts:
        if values.keys() != names:
            names = values.keys()
            fields, shape, record = _layout(*names)
            add, pack = records[fields].append, record.pack
        numbers = repeated_ms, shape, checksum(part), run, position, sent_ms, known_at, time
        add(pack(*numbers, *map(values.get, fields)))
    return [Chunk(fields, b"".join(own)) for fields, own in records.items()]


def columns_of(chunks: Sequence[Chunk]) -> Columns:
    """What some chunks of one stream come to, given in the order they were written."""
    bodies = defaultdict(list)
    for fields, body in chunks:
        bodies[fields].append(body)
    pieces = [
        Columns(
            fields, np.frombuffer(b"".join(own), STORED).reshape(-1, len(NUMBERS) + len(fields)).T
        )
        for fields, own in bodies.items()
    ]
    return Columns.merged(pieces) if pieces else NO_FACTS


def read_chunks(connection: Connection, states: Sequence[StreamState]) -> list[list[Chunk]]:
    """Each stream's chunks, in the order they were written."""
    ids = [(state.id,) for state in states if state.chunks]
    found = iter(_CHUNKS.grouped(connection, ids))
    return [
        [Chunk(fields_in(text), body) for _, _, text, body in sorted(map(tuple, next(found)))]
        if state.chunks
        else []
        for state in states
    ]


def read_loose(connection: Connection, states: Sequence[StreamState]) -> list[Columns]:
    """Each stream's facts that are not yet in blocks."""
    return [columns_of(chunks) for chunks in read_chunks(connection, states)]


def add_chunks(connection: Connection, new: Iterable[tuple[StreamState, list[Chunk]]]) -> None:
    """Store these after each stream's others, and count them in its state."""
    rows = []
    for state, chunks in new:
        for chunk in chunks:
            rows.append((state.id, state.chunks, fields_text(chunk.fields), chunk.body))
            state.chunks, state.loose = state.chunks + 1, state.loose + chunk.size
    execute_many(connection, "INSERT INTO chunks VALUES (?, ?, ?, ?)", rows)


def clear_chunks(connection: Connection, states: Sequence[StreamState]) -> None:
    """Delete all the chunks of these streams."""
    ids = [(state.id,) for state in states if state.chunks]
    execute_many(connection, "DELETE FROM chunks WHERE stream = ?", ids)
    for state in states:
        state.chunks = state.loose = 0


@lru_cache(maxsize=1024)
def _layout(*names: str) -> tuple[Fields, int, Struct]:
    return tuple(sorted(names)), checksum(*names), Struct(f"<{len(NUMBERS)}q{len(names)}d")
