"""Read facts as arrays: from blocks, and from the chunks that are newer than the blocks.

A block is a thousand or two of a stream's facts, sorted and compressed. It holds the times from its
own `first` up to the next block's, so a read joins blocks end to end and never sorts more than one.

Each function here needs a connection that sees the streams as their states say: one that holds
their locks, or sees the store at one moment.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection

from winnow.store.chunks import read_loose
from winnow.store.columns import NO_FACTS, Columns, Fields, fields_in, fields_of, joined
from winnow.store.lookups import Lookup
from winnow.store.stream_states import StreamState
from winnow.store.tables import ENDLESS
from winnow.timeline.arrays import Ints, is_among
from winnow.timeline.facts import Facts

_BLOCKS_AT_ONCE = 100

BLOCK_COLUMNS = "stream, first, size, fields"
_COVERING = Lookup(
    "its_id bigint, since bigint, until bigint",
    BLOCK_COLUMNS,
    "blocks",
    "stream = its_id AND first < until AND first >= coalesce("
    "(SELECT max(first) FROM blocks WHERE stream = its_id AND first <= since), since)",
)
_BODIES = Lookup(
    "its_id bigint, its_first bigint", "body", "blocks", "stream = its_id AND first = its_first"
)


class Span(NamedTuple):
    """One stream's times from `first` up to `end`."""

    state: StreamState
    first: int = -ENDLESS
    end: int = ENDLESS

    @property
    def key(self) -> tuple[int, int, int]:
        """The stream's id, and the times."""
        return self.state.id, int(self.first), int(self.end)


class Block(NamedTuple):
    """What is known of a block without its body."""

    stream: int
    first: int
    size: int
    fields: Fields

    @classmethod
    def of(cls, row: Sequence[Any]) -> "Block":
        """From a look-up's row of the BLOCK_COLUMNS."""
        _, stream, first, size, fields = row
        return cls(stream, first, size, fields_in(fields))


def read_spans(connection: Connection, spans: Sequence[Span]) -> list[Facts]:
    """The facts in each span."""
    found = []
    for loose, blocks, pieces in _contents(connection, spans, find_blocks(connection, spans)):
        fields = fields_of([loose.fields, *(block.fields for block in blocks)])
        found.append(joined(pieces, fields, loose.size + sum(block.size for block in blocks)))
    return found


def read_pieces(connection: Connection, span: Span) -> Iterator[Columns]:
    """The facts in one span, a block at a time."""
    for _, _, pieces in _contents(connection, [span], find_blocks(connection, [span])):
        yield from pieces


def read_times(
    connection: Connection, wanted: Sequence[tuple[StreamState, Ints]]
) -> Iterator[list[Columns]]:
    """Each stream's facts about just some sorted times, in pieces."""
    spans = [Span(state, times[0], times[-1] + 1) for state, times in wanted]
    holding = [
        [
            block
            for block, rows in zip(blocks, shares(times, blocks), strict=True)
            if len(times[rows])
        ]
        for (_, times), blocks in zip(wanted, find_blocks(connection, spans), strict=True)
    ]
    for (_, times), (_, _, pieces) in zip(
        wanted, _contents(connection, spans, holding), strict=True
    ):
        yield [piece.take(is_among(piece.time, times)) for piece in pieces]


def find_blocks(connection: Connection, spans: Sequence[Span]) -> list[list[Block]]:
    """The blocks that cover each span, in order. Before a stream's first is an empty one."""
    found, groups = [], _COVERING.grouped(connection, [span.key for span in spans])
    for span, rows in zip(spans, groups, strict=True):
        own = sorted(map(Block.of, rows))
        is_covered = own and own[0].first <= span.first
        found.append(own if is_covered else [Block(span.state.id, -ENDLESS, 0, ()), *own])
    return found


def read_blocks(connection: Connection, blocks: Sequence[Block]) -> Iterator[Columns]:
    """The facts of each block, fetched a megabyte or two at a time."""
    for start in range(0, len(blocks), _BLOCKS_AT_ONCE):
        some = blocks[start : start + _BLOCKS_AT_ONCE]
        bodies = _BODIES.grouped(connection, [block[:2] for block in some])
        for block, rows in zip(some, bodies, strict=True):
            yield Columns.unpacked(block.fields, rows[0][1]) if block.size else NO_FACTS


def shares(times: Ints, blocks: Sequence[Block]) -> Iterator[slice]:
    """For each of some blocks in order, the sorted times from its first up to the next one's."""
    edges = np.searchsorted(times, [block.first for block in blocks]).tolist()
    return map(slice, edges, [*edges[1:], len(times)])


def _contents(
    connection: Connection, spans: Sequence[Span], chosen: Sequence[list[Block]]
) -> Iterator[tuple[Columns, list[Block], Iterator[Columns]]]:
    """For each span, its loose facts, its chosen blocks, and their facts with the loose ones in.

    The last is fetched as it is read, and must be read to its end before the next span's.
    """
    every = read_loose(connection, [span.state for span in spans])
    packed = read_blocks(connection, [block for blocks in chosen for block in blocks])
    for span, blocks, loose in zip(spans, chosen, every, strict=True):
        newer = loose.between(span.first, span.end)
        parts = map(newer.take, shares(newer.time, blocks))
        yield newer, blocks, (next(packed).between(*span[1:]).updated(part) for part in parts)
