"""Write blocks: pack a stream's loose rows into them, and take deleted facts out of them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from pydantic_core import to_json
from sqlalchemy import Connection, Engine, bindparam, delete, select, update

from winnow.store.blocks import (
    ENDLESS,
    Block,
    Span,
    find_blocks,
    read_blocks,
    read_loose,
    shares_of,
)
from winnow.store.columns import Columns
from winnow.store.database import upsert, writing
from winnow.store.tables import blocks, facts, streams

MOST_LOOSE = 128
"""With this many loose rows a stream is packed. Fewer would slow ingest, and more each read."""
_BLOCK_SIZE = 1024
_ROWS_AT_ONCE = 100_000
_PACKED = update(streams).where(streams.c.id == bindparam("stream"))


class Backlog(NamedTuple):
    """A stream's rows after the revision `packed`, and up to `newest`."""

    stream: int
    packed: int
    newest: int


def pack(connection: Connection, backlogs: Sequence[Backlog]) -> None:
    """Put these rows in their blocks. The caller holds the streams' locks, and notes `packed`."""
    everything = [Span(backlog.stream, -ENDLESS, ENDLESS) for backlog in backlogs]
    loose = read_loose(connection, everything, [backlog[1:] for backlog in backlogs])
    new = {b.stream: rows for b, rows in zip(backlogs, loose, strict=True) if rows.size}
    spans = [Span(id_, int(rows.time[0]), int(rows.time[-1]) + 1) for id_, rows in new.items()]
    touched = {
        block: share
        for rows, own in zip(new.values(), find_blocks(connection, spans), strict=True)
        for block, share in zip(own, shares_of(rows, own), strict=True)
        if share.size
    }
    contents = zip(touched.items(), read_blocks(connection, list(touched)), strict=True)
    _write(connection, ((block, old.updated(share)) for (block, share), old in contents))


def pack_backlogs(engine: Engine) -> None:
    """Pack what an older format left loose, in short transactions so that workers can go on."""
    waiting = select(streams).where(streams.c.loose >= MOST_LOOSE)
    with engine.connect() as connection:
        ids = connection.scalars(waiting.with_only_columns(streams.c.id)).all()
    for id_ in ids:
        while _pack_some(engine, id_):
            pass


def _pack_some(engine: Engine, stream: int) -> bool:
    """Whether there is more to do."""
    with writing(engine) as connection:
        state = connection.execute(select(streams).filter_by(id=stream).with_for_update()).one()
        later = select(facts.c.revision).filter_by(stream=stream).order_by(facts.c.revision)
        later = later.where(facts.c.revision > state.packed).offset(_ROWS_AT_ONCE).limit(1)
        newest = min(connection.scalar(later) or ENDLESS, state.revision)
        pack(connection, [Backlog(stream, state.packed, newest)])
        loose = state.loose * (newest < state.revision)
        connection.execute(_PACKED, {"stream": stream, "packed": newest, "loose": loose})
    return bool(loose)


def unpack_span(connection: Connection, span: Span) -> None:
    """Take the facts about these times out of the blocks. The caller holds the stream's lock."""
    (touched,) = find_blocks(connection, [span])
    left = [
        (block, old._replace(array=old.array[:, (old.time < span.first) | (old.time >= span.end)]))
        for block, old in zip(touched, read_blocks(connection, touched), strict=True)
    ]
    emptied = blocks.c.first.in_([block.first for block, rest in left if not rest.size])
    connection.execute(delete(blocks).filter_by(stream=span.stream).where(emptied))
    _write(connection, left)


def _write(connection: Connection, contents: Iterable[tuple[Block, Columns]]) -> None:
    """Give each block these facts. One that has grown too large becomes several."""
    rows = [
        {
            "stream": block.stream,
            "first": int(piece.time[0]) if number else block.first,
            "size": piece.size,
            "fields": to_json(piece.fields).decode(),
            "body": piece.packed(),
        }
        for block, whole in contents
        for number, piece in enumerate(_split(whole))
    ]
    if rows:
        insert = upsert(connection, blocks)
        replaced = {name: insert.excluded[name] for name in ("size", "fields", "body")}
        connection.execute(
            insert.on_conflict_do_update(index_elements=blocks.primary_key, set_=replaced), rows
        )


def _split(whole: Columns) -> Iterator[Columns]:
    """Pieces of one to two blocks' size, or the whole if it is less. No time is in two of them."""
    time, start = whole.time, 0
    while start < whole.size:
        last = start + _BLOCK_SIZE if start + 2 * _BLOCK_SIZE <= whole.size else whole.size
        stop = int(time.searchsorted(time[last - 1], side="right"))
        yield whole.cut(start, stop).without_empty_fields()
        start = stop
