"""Format 4: facts as arrays, in compressed blocks, in place of a row each."""

import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import Any
from zlib import crc32

import lz4.block
import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_BEFORE_ALL, _BLOCK_SIZE = -(1 << 62), 1024
_NUMBERS = 8
_ROWS = sa.text(
    "SELECT coalesce(repeated_ms, 0), shape, part, issued_at, position, sent_ms, available_at, "
    "time, body FROM facts WHERE stream = :stream ORDER BY time"
).execution_options(yield_per=10_000)


def _numbers(*names: str, **options: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, sa.BigInteger, nullable=False, **options) for name in names]


def _contents() -> list[sa.Column[Any]]:
    return [
        sa.Column("fields", sa.Text, nullable=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
    ]


def upgrade() -> None:
    connection = op.get_bind()
    blocks = op.create_table(
        "blocks",
        *_numbers("stream", "first", primary_key=True),
        *_numbers("size", "first_known", "last_known"),
        *_contents(),
    )
    op.create_index("blocks_by_arrival", "blocks", ["stream", "last_known", "first_known"])
    op.create_table("chunks", *_numbers("stream", "number", primary_key=True), *_contents())
    op.create_table("parts", sa.Column("name", sa.Text, primary_key=True))
    if connection.engine.name == "postgresql":  # Or it would compress the bodies, slowly.
        for table in ("blocks", "chunks"):
            op.execute(f"ALTER TABLE {table} ALTER COLUMN body SET STORAGE EXTERNAL")
    for name in ("last_time", "last_run", "last_known", "chunks", "loose"):
        start = _BEFORE_ALL if name.startswith("last") else 0
        op.execute(f"ALTER TABLE streams ADD COLUMN {name} BIGINT NOT NULL DEFAULT {start}")
    op.execute("INSERT INTO parts SELECT DISTINCT part FROM facts WHERE part <> ''")
    op.execute(
        "UPDATE streams SET (last_time, last_run, last_known) = (SELECT max(time), max(issued_at), "
        "max(available_at) FROM facts WHERE stream = id) "
        "WHERE EXISTS (SELECT 1 FROM facts WHERE stream = id)"
    )
    for stream in connection.scalars(sa.text("SELECT id FROM streams")).all():
        for number, rows in enumerate(_blockfuls(connection.execute(_ROWS, {"stream": stream}))):
            place = {"stream": stream, "first": rows[0].time if number else _BEFORE_ALL}
            connection.execute(blocks.insert(), place | _block(rows))
    op.drop_table("facts")


def _blockfuls(rows: Iterable[Any]) -> Iterator[list[Any]]:
    """Lists of rows, with no time in two of them."""
    some: list[Any] = []
    for _, together in groupby(rows, attrgetter("time")):
        some += together
        if len(some) >= _BLOCK_SIZE:
            yield some
            some = []
    if some:
        yield some


def _block(rows: list[Any]) -> dict[str, Any]:
    repeated_ms, shapes, parts, *others, known_at, times, bodies = zip(*rows, strict=True)
    values = json.loads(f"[{','.join(bodies)}]")
    fields = sorted(set().union(*values))
    array = np.empty((_NUMBERS + len(fields), len(rows)), "<i8")
    checksums = [crc32(part.encode()) for part in parts]
    array[:_NUMBERS] = repeated_ms, shapes, checksums, *others, known_at, times
    for floats, name in zip(array[_NUMBERS:].view("<f8"), fields, strict=True):
        floats[:] = [one.get(name, np.nan) for one in values]
    array = array.take(np.lexsort(array[1:_NUMBERS]), axis=1)
    array[:_NUMBERS] = np.diff(array[:_NUMBERS], prepend=0)
    return {
        "size": len(rows),
        "first_known": min(known_at),
        "last_known": max(known_at),
        "fields": json.dumps(fields),
        "body": lz4.block.compress(array),
    }
