"""How far each task has come, and who is working on it."""

from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import Connection, Engine, Text, bindparam, cast, or_, select, update

from winnow.schedule.cursor import Cursor, Firing, Seen
from winnow.store.database import upsert
from winnow.store.tables import cursors

_VERSIONS = select(cursors.c.task, cursors.c.version)
_MOVE = update(cursors).filter_by(task=bindparam("key"), version=bindparam("before"))
_MOST_NAMED = 1000


def move_cursors(connection: Connection, news: Sequence[Cursor]) -> list[bool]:
    """Move each task on from the version before. False where somebody else already has."""
    moved = {}
    # In one order, so that two workers' locks cannot cross.
    for new in sorted(news, key=lambda cursor: (cursor.task, cursor.version)):
        row = {"done": new.done, "version": new.version, "alerts": new.alerts, **new.seen._asdict()}
        row |= {"leased_by": None, "leased_until": 0, "key": new.task, "before": new.version - 1}
        moved[new.task, new.version] = connection.execute(_MOVE, row).rowcount == 1
    return [moved[new.task, new.version] for new in news]


class Cursors:
    """The cursors, and the leases that keep two workers off one heavy step."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def begin(self, tasks: Iterable[str], start: int) -> None:
        """Give each task that is new a cursor just before `start`."""
        fresh = {"done": start - 1, "version": 0, "alerts": {}, "leased_until": 0}
        with self._engine.begin() as connection:
            insert = upsert(connection, cursors).on_conflict_do_nothing()
            connection.execute(insert, [fresh | {"task": task} for task in sorted(tasks)])

    def read(self, tasks: Sequence[str] | None = None) -> dict[str, Cursor]:
        """The cursors of these tasks, or of all."""
        query = select(*cursors.c[("task", "done", "version", "alerts", *Seen._fields)])
        if tasks is not None:
            query = query.where(cursors.c.task.in_(tasks))
        with self._engine.connect() as connection:
            return {
                task: Cursor(task, done, version, Seen(*seen), alerts)
                for task, done, version, alerts, *seen in connection.execute(query)
            }

    def changed(self, known: Mapping[str, Cursor]) -> dict[str, Cursor]:
        """The cursors that have moved on from these, or are not among them."""
        with self._engine.connect() as connection:
            versions = connection.execute(_VERSIONS).all()
        moved = [task for task, n in versions if task not in known or known[task].version != n]
        found: dict[str, Cursor] = {}
        for first in range(0, len(moved), _MOST_NAMED):
            found |= self.read(moved[first : first + _MOST_NAMED])
        return found

    def alerts(self) -> dict[str, Firing]:
        """What is firing, for each task that has any."""
        query = select(*cursors.c["task", "alerts"]).where(cast(cursors.c.alerts, Text) != "{}")
        with self._engine.connect() as connection:
            return dict(connection.execute(query).all())

    def lease(self, cursor: Cursor, worker: str, now: int, seconds: int) -> bool:
        """Take or renew the step after `cursor`. False where it is done, or is somebody else's."""
        query = update(cursors).where(
            cursors.c.task == cursor.task,
            cursors.c.version == cursor.version,
            or_(cursors.c.leased_by == worker, cursors.c.leased_until <= now),
        )
        with self._engine.begin() as connection:
            taken = query.values(leased_by=worker, leased_until=now + seconds)
            return connection.execute(taken).rowcount == 1

    def release(self, worker: str) -> None:
        """Give up all of a worker's leases."""
        held = update(cursors).where(cursors.c.leased_by == worker)
        with self._engine.begin() as connection:
            connection.execute(held.values(leased_by=None, leased_until=0))
