"""Delete what has been delivered or abandoned. Facts, and a user's decisions, stay."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Engine, delete, select, true

from winnow.store.tables import cursors, messages, open_forecasts, state

_ALWAYS_KEPT = 40
"""A series' newest messages of each topic and product, however old. A yearly one has few."""
_AT_ONCE = 2000


def tidy(engine: Engine, before: int, series: Collection[str], tasks: Collection[str]) -> int:
    """Delete what is older than `before`, given the names in use. Return how many rows went."""
    return _old_messages(engine, before, series) + _abandoned(engine, before, series, tasks)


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
