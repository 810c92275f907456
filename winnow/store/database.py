"""Open SQLite or PostgreSQL, at the newest format."""

from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection, Engine, Table, create_engine, event, exc, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.engine import ExceptionContext

from winnow.schemas.errors import ServerAway, UserError
from winnow.schemas.settings import sqlite_path

DATABASE_AWAY = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError)
"""Errors that say nothing of the work in hand, which is to be tried again."""

# A server that vanishes without closing its sockets is given up in half a minute, not in hours.
_SOCKET_OPTIONS = {"connect_timeout": "10", "keepalives_idle": "10", "tcp_user_timeout": "30000"}


def connect(url: str, durable: bool = True) -> Engine:
    """An engine on a migrated database. Without `durable`, SQLite does not wait for the disk."""
    path = sqlite_path(url)
    engine = _postgresql(url) if path is None else _sqlite(path, durable)
    try:
        try:
            _migrate(engine)
        except DATABASE_AWAY as error:
            if _is_away(engine, error):
                raise ServerAway(_complaint(engine, error)) from None
            _migrate(engine)  # It may have come back just now.
    except CommandError:
        raise UserError(
            f"A newer winnow wrote the store {_shown(engine)}. Upgrade this one."
        ) from None
    except exc.DatabaseError as error:
        raise UserError(_complaint(engine, error)) from None
    return engine


def upsert(connection: Connection, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An insert that can say what to do on a conflict."""
    return (sqlite if connection.engine.name == "sqlite" else postgresql).insert(table)


def _migrate(engine: Engine) -> None:
    config = Config()
    config.set_main_option("script_location", "winnow.store:migrations")
    with engine.begin() as connection:
        # Workers that start together must migrate one at a time.
        on_sqlite = engine.name == "sqlite"
        lock = "BEGIN IMMEDIATE" if on_sqlite else "SELECT pg_advisory_xact_lock(9464)"
        connection.exec_driver_sql(lock)
        config.attributes["connection"] = connection
        command.upgrade(config, "head")


def _is_away(engine: Engine, error: Exception) -> bool:
    """Whether the server is down or starting, and is not refusing this user or database."""
    if engine.name == "sqlite":
        return "locked" in str(error)
    from psycopg import conninfo, pq

    options = engine.dialect.create_connect_args(engine.url)[1]
    address = conninfo.make_conninfo(**{k: v for k, v in options.items() if k != "context"})
    return pq.PGconn.ping(address.encode()) in (pq.Ping.REJECT, pq.Ping.NO_RESPONSE)


def _complaint(engine: Engine, error: Exception) -> str:
    cause = str(getattr(error, "orig", error)).splitlines()[0]
    return f"Cannot open the store {_shown(engine)}: {cause}. Check store.url."


def _shown(engine: Engine) -> str:
    """Its address, without a password in either of the places where one can stand."""
    return str(engine.url.set(drivername=engine.name, query={}))


def _sqlite(path: Path, durable: bool) -> Engine:
    address = make_url("sqlite://").set(database=str(path))
    engine = create_engine(address, connect_args={"timeout": 60}, max_overflow=20)

    @event.listens_for(engine, "connect")
    def _pragmas(connection: Any, _: Any) -> None:
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute(f"PRAGMA synchronous={'FULL' if durable else 'OFF'}")

    return engine


def _postgresql(url: str) -> Engine:
    try:
        address = make_url(url)
    except (ValueError, exc.ArgumentError):
        address = None
    if address is None or address.drivername != "postgresql":
        raise UserError("store.url should be like sqlite:///FILE or postgresql://USER@HOST/NAME.")
    address = address.set(drivername="postgresql+psycopg", query=_SOCKET_OPTIONS | address.query)
    engine = create_engine(address, max_overflow=20)

    @event.listens_for(engine, "connect")
    def _bound_locks(connection: Any, _: Any) -> None:
        # Or a worker that froze within a transaction would keep the others from its rows.
        connection.execute("SET idle_in_transaction_session_timeout = '20s'")
        connection.commit()

    @event.listens_for(engine, "handle_error")
    def _lost_connection(context: ExceptionContext) -> Exception | None:
        """psycopg calls that timeout an internal error, which would count as a step's failure."""
        lost = exc.OperationalError(None, None, context.original_exception)
        return lost if context.is_disconnect else None

    return engine
