"""Read facts as arrays: from blocks, and from the rows that are newer than the blocks.

The `facts` table is the truth. A stream's blocks are a copy of its rows up to the revision
`packed`, and the rows after that are loose. A block holds the times from its own `first` up to the
next block's, so a read joins blocks end to end and never sorts more than one.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from pydantic_core import from_json
from sqlalchemy import Connection

from winnow.store.columns import NO_FACTS, NUMBERS, Columns, joined
from winnow.store.lookups import Lookup
from winnow.timeline.facts import Facts

ENDLESS = 1 << 62
"""Beyond any time or revision."""
_BLOCKS_AT_ONCE = 500

_BLOCKS = Lookup(
    "its_id bigint, since bigint, until bigint",
    "stream, first, size, fields",
    "blocks",
    "stream = its_id AND first < until AND first >= coalesce("
    "(SELECT max(first) FROM blocks WHERE stream = its_id AND first <= since), since)",
)
_BODIES = Lookup(
    "its_id bigint, its_first bigint", "body", "blocks", "stream = its_id AND first = its_first"
)
# The times are in a sum, so that the database searches by revision and not by them.
_LOOSE = Lookup(
    "its_id bigint, since bigint, until bigint, packed bigint, newest bigint",
    f"{', '.join(NUMBERS)}, body",
    "facts",
    "stream = its_id AND revision > packed AND revision <= newest "
    "AND time + 0 >= since AND time + 0 < until",
)


class Span(NamedTuple):
    """The times from `first` up to `end`, of the stream with this id."""

    stream: int
    first: int
    end: int


class Block(NamedTuple):
    """What is known of a block without its body."""

    stream: int
    first: int
    size: int
    fields: tuple[str, ...]


def read_spans(connection: Connection, spans: Sequence[Span], packed: Sequence[int]) -> list[Facts]:
    """The facts in each span, given the revision up to which its stream is packed.

    The connection must see the store as it stood at one moment.
    """
    loose = read_loose(connection, spans, [(revision, ENDLESS) for revision in packed])
    blocks = find_blocks(connection, spans)
    contents = read_blocks(connection, [block for own in blocks for block in own])
    found = []
    for span, own, newer in zip(spans, blocks, loose, strict=True):
        fields = tuple(sorted(set(newer.fields).union(*(block.fields for block in own))))
        pieces = (next(contents).updated(share) for share in shares_of(newer, own))
        facts = joined(pieces, fields, newer.size + sum(block.size for block in own))
        found.append(facts.between(span.first, span.end))
    return found


def read_loose(
    connection: Connection, spans: Sequence[Span], revisions: Sequence[tuple[int, int]]
) -> list[Columns]:
    """The rows in each span that were written after one revision, and up to another."""
    keys = [(*span, *between) for span, between in zip(spans, revisions, strict=True)]
    return [
        Columns.of(list(zip(*rows, strict=True))[1:]) if rows else NO_FACTS
        for rows in _LOOSE.grouped(connection, keys)
    ]


def find_blocks(connection: Connection, spans: Sequence[Span]) -> list[list[Block]]:
    """The blocks that cover each span, in order. Before a stream's first is an empty one."""
    found = []
    for span, rows in zip(spans, _BLOCKS.grouped(connection, spans), strict=True):
        own = sorted(Block(id_, first, size, _names(text)) for _, id_, first, size, text in rows)
        is_covered = own and own[0].first <= span.first
        found.append(own if is_covered else [Block(span.stream, -ENDLESS, 0, ()), *own])
    return found


def read_blocks(connection: Connection, blocks: Sequence[Block]) -> Iterator[Columns]:
    """The facts of each block, fetched a few megabytes at a time."""
    for start in range(0, len(blocks), _BLOCKS_AT_ONCE):
        some = blocks[start : start + _BLOCKS_AT_ONCE]
        bodies = _BODIES.grouped(connection, [block[:2] for block in some])
        for block, rows in zip(some, bodies, strict=True):
            yield Columns.unpacked(block.fields, rows[0][1]) if block.size else NO_FACTS


def shares_of(facts: Columns, blocks: Sequence[Block]) -> Iterator[Columns]:
    """For each of some neighbouring blocks that cover the facts, those that belong in it."""
    edges = facts.time.searchsorted([block.first for block in blocks]).tolist()
    return map(facts.cut, edges, [*edges[1:], facts.size])


@lru_cache(maxsize=1024)
def _names(text: str) -> tuple[str, ...]:
    return tuple(from_json(text))
