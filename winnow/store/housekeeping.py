"""Delete what has been delivered or abandoned, and old facts. A user's decisions stay."""

from collections.abc import Collection, Iterable

from sqlalchemy import ColumnElement, Engine, delete, select, true

from winnow.schemas.durations import EVER
from winnow.store.blocks import Span, find_blocks, read_pieces
from winnow.store.compaction import delete_span
from winnow.store.database import reading, writing
from winnow.store.stream_states import read_states, save_states
from winnow.store.tables import cursors, messages, open_forecasts, state
from winnow.timeline.facts import Stream

_ALWAYS_KEPT = 40
"""A series' newest messages of each topic and product, however old. A yearly one has few."""
_AT_ONCE = 2000
_BLOCKS_AT_ONCE = 200


def tidy(engine: Engine, before: int, series: Collection[str], tasks: Collection[str]) -> int:
    """Delete what is older than `before`, given the names in use. Return how many rows went."""
    return _old_messages(engine, before, series) + _abandoned(engine, before, series, tasks)


def delete_facts(engine: Engine, stream: Stream, spared: Iterable[tuple[int, int]]) -> int:
    """Delete a stream's facts about times before the last of these spans, and in none of them."""
    deleted, since = 0, -EVER
    for first, end in sorted(spared):
        while since < first:
            count, since = _delete_some(engine, stream, since, first)
            deleted += count
        since = max(since, end)
    return deleted


def _delete_some(engine: Engine, stream: Stream, first: int, end: int) -> tuple[int, int]:
    """Delete the oldest facts in a span, in a short transaction. Say how many, and up to when."""
    with reading(engine) as connection:  # Mostly there is nothing, and then no lock is needed.
        state = read_states(connection, [stream]).get(stream)
        if not (state and any(p.size for p in read_pieces(connection, Span(state, first, end)))):
            return 0, end
    with writing(engine) as connection:
        locked = read_states(connection, [stream], lock=True)[stream]
        (blocks,) = find_blocks(connection, [Span(locked, first, end)])
        until = blocks[_BLOCKS_AT_ONCE].first if len(blocks) > _BLOCKS_AT_ONCE else end
        if deleted := delete_span(connection, Span(locked, first, until)):
            save_states(connection, [locked])
    return deleted, until


def _old_messages(engine: Engine, before: int, in_use: Collection[str]) -> int:
    with engine.connect() as connection:
        groups = connection.execute(select(*messages.c["topic", "series", "product"]).distinct())
        lines = groups.mappings().all()
    deleted = 0
    for line in lines:
        these, end = [messages.c[name] == value for name, value in line.items()], before
        if line["series"] in in_use:
            times = select(messages.c.issued_at).where(*these).order_by(messages.c.issued_at.desc())
            with engine.connect() as connection:
                last_kept = connection.scalar(times.offset(_ALWAYS_KEPT - 1).limit(1))
            if last_kept is None:
                continue
            end = min(before, last_kept)
        deleted += _delete(engine, *these, messages.c.issued_at < end, messages.c.sent == true())
    return deleted


def _delete(engine: Engine, *where: ColumnElement[bool]) -> int:
    """In short transactions, so that no step waits for long."""
    deleted, some = 0, select(messages.c.sequence).where(*where).limit(_AT_ONCE)
    while True:
        with engine.begin() as connection:
            count = connection.execute(
                delete(messages).where(messages.c.sequence.in_(some))
            ).rowcount
        deleted += count
        if count < _AT_ONCE:
            return deleted


def _abandoned(engine: Engine, before: int, series: Collection[str], tasks: Collection[str]) -> int:
    """The state of what has left the settings. It is given time, in case that was a slip."""
    with engine.connect() as connection:
        idle = connection.scalars(select(cursors.c.task).where(cursors.c.done < before)).all()
        waiting = connection.scalars(select(open_forecasts.c.series).distinct()).all()
    deleted = 0
    for task in set(idle) - set(tasks):
        with engine.begin() as connection:
            deleted += connection.execute(delete(state).filter_by(task=task)).rowcount
            deleted += connection.execute(delete(cursors).filter_by(task=task)).rowcount
    for name in set(waiting) - set(series):
        old = (
            delete(open_forecasts).filter_by(series=name).where(open_forecasts.c.issued_at < before)
        )
        with engine.begin() as connection:
            deleted += connection.execute(old).rowcount
    return deleted
