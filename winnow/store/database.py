"""Open SQLite or PostgreSQL, at the newest format."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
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
_LOCK_SECONDS = 10
"""After this long a wait for a lock fails, so that its cause can be told. A worker tries again."""
_READ_ONLY = "25006"


def connect(url: str, durable: bool = True) -> Engine:
    """An engine on a migrated database. Without `durable`, SQLite does not wait for the disk."""
    path = sqlite_path(url)
    engine = _postgresql(url) if path is None else _sqlite(path, durable)
    try:
        try:
            _migrate(engine)
        except DATABASE_AWAY as error:
            if _is_away(engine, error):
                raise ServerAway(_complaint(engine, error), "database") from None
            _migrate(engine)  # It may have come back just now.
    except CommandError:
        raise UserError(
            f"A newer winnow wrote the store {_shown(engine)}. Upgrade this one."
        ) from None
    except exc.DatabaseError as error:
        raise UserError(_complaint(engine, error)) from None
    return engine


@contextmanager
def writing(engine: Engine) -> Iterator[Connection]:
    """A transaction that reads before it writes. SQLite has no row locks, so it is locked whole."""
    with engine.begin() as connection:
        if engine.name == "sqlite":
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        yield connection


@contextmanager
def reading(engine: Engine) -> Iterator[Connection]:
    """A transaction whose statements all see the store as it stood at one moment."""
    with engine.connect() as connection:
        if engine.name == "sqlite":
            connection.exec_driver_sql("BEGIN")
        else:
            connection.execution_options(isolation_level="REPEATABLE READ")
        yield connection


def cause_of(error: Exception) -> str:
    """The database's own words, without the statement."""
    return (str(getattr(error, "orig", error)) or repr(error)).splitlines()[0]


def database_failed(error: Exception) -> str:
    """What users are told of a DATABASE_AWAY."""
    return f"The database failed: {cause_of(error)}."


def upsert(database: Connection | Engine, table: Table) -> sqlite.Insert | postgresql.Insert:
    """An insert that can say what to do on a conflict."""
    return (sqlite if database.engine.name == "sqlite" else postgresql).insert(table)


def execute_many(connection: Connection, sql: str, rows: Sequence[tuple[Any, ...]]) -> None:
    """Run plain SQL, with a `?` for each value. To bind names would take longer than the write."""
    if rows:
        marked = sql if connection.engine.name == "sqlite" else sql.replace("?", "%s")
        connection.exec_driver_sql(marked, rows)


def _migrate(engine: Engine) -> None:
    config = Config()
    config.set_main_option("script_location", "winnow.store:migrations")
    with engine.connect() as connection:  # Without a lock, so that a locked store can be read.
        newest = ScriptDirectory.from_config(config).get_current_head()
        if MigrationContext.configure(connection).get_current_revision() == newest:
            return
    with writing(engine) as connection:
        if engine.name != "sqlite":  # Workers that start together must migrate one at a time.
            connection.exec_driver_sql("SET LOCAL lock_timeout = 0")
            connection.exec_driver_sql("SELECT pg_advisory_xact_lock(9464)")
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
    return f"Cannot open the store {_shown(engine)}: {cause_of(error)}. Check store.url."


def _shown(engine: Engine) -> str:
    """Its address, without a password in either of the places where one can stand."""
    return str(engine.url.set(drivername=engine.name, query={}))


def _sqlite(path: Path, durable: bool) -> Engine:
    address = make_url("sqlite://").set(database=str(path))
    engine = create_engine(address, connect_args={"timeout": _LOCK_SECONDS}, max_overflow=20)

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
        connection.execute(f"SET lock_timeout = '{_LOCK_SECONDS}s'")
        connection.execute("SET jit = off")  # To compile a look-up takes longer than to run it.
        connection.commit()

    @event.listens_for(engine, "handle_error")
    def _lost_connection(context: ExceptionContext) -> Exception | None:
        """psycopg calls that timeout an internal error, which would count as a step's failure.

        So it does a refusal to write, as by a standby or a managed server whose disk is full.
        """
        read_only = getattr(context.original_exception, "sqlstate", None) == _READ_ONLY
        if read_only:  # Or the connection would stay with that server.
            context.is_disconnect = True
        lost = exc.OperationalError(None, None, context.original_exception)
        return lost if context.is_disconnect else None

    return engine
