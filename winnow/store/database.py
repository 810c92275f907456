"""Open SQLite or PostgreSQL, at the newest format."""

from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, Engine, Table, create_engine, event, exc, make_url
from sqlalchemy.dialects import postgresql, sqlite

from winnow.schemas.errors import UserError

DATABASE_AWAY = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)
"""Errors that say nothing of the work in hand, which is to be tried again."""


def connect(url: str, durable: bool = True) -> Engine:
    """An engine on a migrated database. Without `durable`, SQLite does not wait for the disk."""
    engine = _engine(url, durable)
    config = Config()
    config.set_main_option("script_location", "winnow.store:migrations")
    try:
        with engine.begin() as connection:
            # Workers that start together must migrate one at a time.
            on_sqlite = engine.name == "sqlite"
            lock = "BEGIN IMMEDIATE" if on_sqlite else "SELECT pg_advisory_xact_lock(9464)"
            connection.exec_driver_sql(lock)
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
    except CommandError:
        raise UserError(f"A newer winnow wrote the store {engine.url}. Upgrade this one.") from None
    except exc.DatabaseError as error:
        cause = str(error.orig).splitlines()[0]
        raise UserError(f"Cannot open the store {engine.url}: {cause}. Check store.url.") from None
    return engine


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An insert that can say what to do on a conflict."""
    return (sqlite if connection.engine.name == "sqlite" else postgresql).insert(table)


def _engine(url: str, durable: bool) -> Engine:
    if url.startswith("postgresql://"):
        return create_engine(make_url(url).set(drivername="postgresql+psycopg"), max_overflow=20)
    if not url.startswith("sqlite:///"):
        raise UserError("store.url should begin with sqlite:/// or postgresql://.")
    path = Path(url.removeprefix("sqlite:///"))
    address = make_url("sqlite://").set(database=str(path))
    engine = create_engine(address, connect_args={"timeout": 60}, max_overflow=20)

    @event.listens_for(engine, "connect")
    def _pragmas(connection: Any, _: Any) -> None:
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute(f"PRAGMA synchronous={'FULL' if durable else 'OFF'}")

    return engine
