"""Whether the store takes writes, and what each worker last said was wrong."""

from collections.abc import Sequence
from pathlib import Path
from shutil import disk_usage
from typing import NamedTuple

from sqlalchemy import Connection, Engine, delete, select

from winnow.schemas.errors import ServerAway
from winnow.store.database import upsert, writing
from winnow.store.tables import metadata, workers

GONE_AFTER_SECONDS = 30
_LEAST_FREE_BYTES = 1 << 20


class Trouble(NamedTuple):
    """Something that keeps a worker from some of its work."""

    code: str
    subject: str
    """The topic, where it is about one."""
    cause: str


class Health:
    """Each method raises, with the cause, where the database is locked or its disk is full."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def probe(self) -> None:
        """Change nothing."""
        with writing(self._engine) as connection:
            self._probe(connection)

    def beat(self, worker: str, now: int, troubles: Sequence[Trouble]) -> None:
        """Record that a worker runs, and forget those that have gone."""
        with writing(self._engine) as connection:
            self._probe(connection)
            row = {"seen_at": now, "troubles": troubles}
            insert = upsert(connection, workers).values(name=worker, **row)
            connection.execute(insert.on_conflict_do_update(index_elements=["name"], set_=row))
        with self._engine.begin() as connection:
            connection.execute(delete(workers).where(workers.c.seen_at < now - GONE_AFTER_SECONDS))

    def workers(self, now: int) -> dict[str, list[Trouble]]:
        """The troubles of each worker that has been heard from lately."""
        query = select(workers).where(workers.c.seen_at >= now - GONE_AFTER_SECONDS)
        with self._engine.connect() as connection:
            rows = connection.execute(query)
            return {row.name: [Trouble(*trouble) for trouble in row.troubles] for row in rows}

    def _probe(self, connection: Connection) -> None:
        if self._engine.name != "sqlite":  # The lock that any write takes, and no other.
            connection.exec_driver_sql(f"LOCK {', '.join(metadata.tables)} IN ROW EXCLUSIVE MODE")
        # A small write may still fit into room that the file already has.
        elif (
            disk_usage(folder := Path(str(self._engine.url.database)).parent).free
            < _LEAST_FREE_BYTES
        ):
            raise ServerAway(f"The disk that holds {folder} is full.", "database")
