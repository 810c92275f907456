"""Delete what has been delivered or abandoned, and old facts. A user's decisions stay."""

from collections.abc import Collection, Iterable

from sqlalchemy import ColumnElement, Engine, delete, func, select, true

from winnow.schemas.durations import DAY, EVER
from winnow.store.blocks import Span
from winnow.store.compaction import unpack_span
from winnow.store.database import writing
from winnow.store.tables import cursors, facts, messages, open_forecasts, state, streams
from winnow.timeline.facts import Stream

_ALWAYS_KEPT = 40
"""A series' newest messages of each topic and product, however old. A yearly one has few."""
_AT_ONCE = 2000
_FACTS_AT_ONCE = 7 * DAY


def tidy(engine: Engine, before: int, series: Collection[str], tasks: Collection[str]) -> int:
    """Delete what is older than `before`, given the names in use. Return how many rows went."""
    return _old_messages(engine, before, series) + _abandoned(engine, before, series, tasks)


def delete_facts(engine: Engine, stream: Stream, spared: Iterable[tuple[int, int]]) -> int:
    """Delete a stream's facts about times before the last of these spans, and in none of them."""
    its_id = select(streams.c.id).filter_by(**stream._asdict()).scalar_subquery()
    deleted, since = 0, -EVER
    for first, end in sorted(spared):
        doomed = facts.c.stream == its_id, facts.c.time >= since, facts.c.time < first
        while since < first:
            with engine.connect() as connection:
                oldest = connection.scalar(select(func.min(facts.c.time)).where(*doomed))
            if oldest is None:
                break
            deleted += _delete_span(engine, stream, oldest, min(first, oldest + _FACTS_AT_ONCE))
        since = max(since, end)
    return deleted


def _delete_span(engine: Engine, stream: Stream, first: int, end: int) -> int:
    """Under the stream's lock, or ingest might pack the same facts again meanwhile."""
    its_id = select(streams.c.id).filter_by(**stream._asdict()).with_for_update()
    with writing(engine) as connection:
        span = Span(connection.execute(its_id).scalar_one(), int(first), int(end))
        unpack_span(connection, span)
        within = facts.c.stream == span.stream, facts.c.time >= first, facts.c.time < end
        return connection.execute(delete(facts).where(*within)).rowcount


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
