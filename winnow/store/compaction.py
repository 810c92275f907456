"""Write a stream's facts: as chunks at first, and into its blocks once enough have gathered.

Each function here needs the streams' locks, and changes their states, which the caller saves.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from sqlalchemy import Connection, delete, func, select

from winnow.store.blocks import Block, Span, find_blocks, read_blocks, shares
from winnow.store.chunks import Chunk, add_chunks, clear_chunks, columns_of, read_chunks
from winnow.store.columns import Columns, fields_text
from winnow.store.database import execute_many
from winnow.store.stream_states import StreamState, read_states, save_states
from winnow.store.tables import ENDLESS, blocks, streams
from winnow.timeline.facts import Stream

# With fewer of either a stream is left as it is. Less would slow ingest, and more each read.
_MOST_CHUNKS, _MOST_LOOSE = 64, 512
_SHARE_WAITING = 0.2
_BLOCK_SIZE = 1024
_AT_ONCE = 200
_CHANGING = ("size", "first_known", "last_known", "fields", "body")
_PUT = (
    f"INSERT INTO blocks (stream, first, {', '.join(_CHANGING)}) VALUES (?, ?, ?, ?, ?, ?, ?) "
    "ON CONFLICT (stream, first) DO UPDATE SET "
    + ", ".join(f"{name} = excluded.{name}" for name in _CHANGING)
)

Additions = Sequence[tuple[StreamState, list[Chunk]]]


def append(connection: Connection, additions: Additions) -> None:
    """Add some chunks to each stream."""
    few, many = [], []
    for state, new in additions:
        loose = state.loose + sum(chunk.size for chunk in new)
        is_full = state.chunks + len(new) >= _MOST_CHUNKS or loose >= _MOST_LOOSE
        if is_full:
            many.append((state, new))
        else:
            few.append((state, new))
    add_chunks(connection, few)
    pack(connection, many)


def can_wait(state: StreamState, time: int) -> bool:
    """Whether a load should leave a batch that starts at `time` loose, and pack it later.

    A file that gives one turbine after another would have all blocks rewritten for each. If a
    share of all its batches wait, the rewriting stays in proportion to the file.
    """
    return time < state.last_time and state.chunks < _SHARE_WAITING * state.revision


def pack_all(connection: Connection) -> None:
    """Leave no stream with loose facts. This one takes the locks and saves the states itself."""
    names = connection.execute(select(*streams.c["topic", "name"]).where(streams.c.chunks > 0))
    states = read_states(connection, [Stream(*name) for name in names], lock=True).values()
    pack(connection, [(state, []) for state in states])
    save_states(connection, states)


def pack(connection: Connection, additions: Additions) -> None:
    """Move each stream's loose facts into its blocks, with those of some chunks more."""
    for start in range(0, len(additions), _AT_ONCE):
        states, new = zip(*additions[start : start + _AT_ONCE], strict=True)
        chunks = zip(states, read_chunks(connection, states), new, strict=True)
        loose = [(state, columns_of(old + more)) for state, old, more in chunks if old or more]
        spans = [Span(state, facts.time[0], facts.time[-1] + 1) for state, facts in loose]
        touched = {
            block: facts.take(rows)
            for (_, facts), own in zip(loose, find_blocks(connection, spans), strict=True)
            for block, rows in zip(own, shares(facts.time, own), strict=True)
            if rows.start < rows.stop
        }
        contents = zip(touched.items(), read_blocks(connection, list(touched)), strict=True)
        _write(connection, ((block, old.updated(newer)) for (block, newer), old in contents))
        clear_chunks(connection, states)


def delete_span(connection: Connection, span: Span) -> int:
    """Delete the facts about these times, and say how many they were."""
    pack(connection, [(span.state, [])])
    (covering,), deleted, left = find_blocks(connection, [span]), 0, []
    for block, old in zip(covering, read_blocks(connection, covering), strict=True):
        rest = old.take((old.time < span.first) | (old.time >= span.end))
        if rest.size < old.size:
            deleted += old.size - rest.size
            left.append((block, rest))
    own = blocks.c.stream == span.state.id
    emptied = blocks.c.first.in_([block.first for block, rest in left if not rest.size])
    connection.execute(delete(blocks).where(own, emptied))
    _write(connection, left)
    last_known = connection.scalar(select(func.max(blocks.c.last_known)).where(own))
    span.state.last_known = -ENDLESS if last_known is None else last_known
    return deleted


def _write(connection: Connection, contents: Iterable[tuple[Block, Columns]]) -> None:
    """Give each block these facts. One that has grown too large becomes several."""
    rows = (
        (
            block.stream,
            int(piece.time[0]) if number else block.first,
            piece.size,
            int(piece.available_at.min()),
            int(piece.available_at.max()),
            fields_text(piece.fields),
            piece.packed(),
        )
        for block, whole in contents
        for number, piece in enumerate(_split(whole))
    )
    while some := list(islice(rows, _AT_ONCE)):
        execute_many(connection, _PUT, some)


def _split(whole: Columns) -> Iterator[Columns]:
    """Pieces of one to two blocks' size, or the whole if it is less. No time is in two of them."""
    time, start = whole.time, 0
    while start < whole.size:
        last = start + _BLOCK_SIZE if start + 2 * _BLOCK_SIZE <= whole.size else whole.size
        stop = int(time.searchsorted(time[last - 1], side="right"))
        yield whole.take(slice(start, stop)).without_empty_fields()
        start = stop
