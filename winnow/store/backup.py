"""A backup is one SQLite file, whichever database it came from. It is itself a store."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, Engine, exc, func, insert, select

from winnow.schemas.errors import UserError
from winnow.schemas.settings import sqlite_url
from winnow.store.compaction import pack_all
from winnow.store.database import cause_of, connect, reading
from winnow.store.tables import blocks, messages, metadata, streams, workers

_ROWS_AT_ONCE = {"state": 8, "open_forecasts": 200, "messages": 200, "blocks": 200, "chunks": 200}


def back_up(store: Engine, path: Path) -> dict[str, int]:
    """Copy the store as it stood at one moment, while workers go on. Count the rows and facts."""
    # Beside its place, so that it appears there whole or not at all.
    with TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder) / "backup.db"
        with _opened(sqlite_url(draft)) as copy, _snapshot(store) as source, copy.begin() as target:
            counts = _copy(source, target) | {"facts": _pack_and_count(target)}
        with closing(sqlite3.connect(draft)) as file:
            file.execute("PRAGMA journal_mode=DELETE")  # Reading it then needs no side files.
        draft.chmod(0o600)
        draft.replace(path)
    return counts


def restore(path: Path, url: str) -> dict[str, int]:
    """Fill an empty store from a backup, in one transaction. The file is not changed."""
    with TemporaryDirectory() as folder:
        # An older backup must be migrated, and that is done to a copy.
        _checked_copy(path, draft := Path(folder) / "backup.db")
        with (
            _opened(sqlite_url(draft)) as backup,
            backup.begin() as source,
            _opened(url) as store,
        ):
            facts = _pack_and_count(source)
            try:
                with store.begin() as target:
                    _require_empty(target)
                    counts = _copy(source, target) | {"facts": facts}
                    _continue_sequences(target)
            except exc.DatabaseError as error:
                cause = cause_of(error)
                raise UserError(f"Nothing was restored: {cause}. Stop all workers.") from None
    return counts


@contextmanager
def _opened(url: str) -> Iterator[Engine]:
    engine = connect(url)
    try:
        yield engine
    finally:
        engine.dispose()


@contextmanager
def _snapshot(engine: Engine) -> Iterator[Connection]:
    with reading(engine) as connection:
        if engine.name != "sqlite":
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
        yield connection


def _copy(source: Connection, target: Connection) -> dict[str, int]:
    counts = dict.fromkeys(metadata.tables, 0)
    for name, table in metadata.tables.items():
        if table is workers:  # Their health is of the moment.
            continue
        query = select(table).execution_options(yield_per=_ROWS_AT_ONCE.get(name, 5000))
        for rows in source.execute(query).partitions():
            target.execute(insert(table), [row._asdict() for row in rows])
            counts[name] += len(rows)
    return counts


def _pack_and_count(draft: Connection) -> int:
    """How many facts there are. A chunk may repeat some, so all are put in blocks first."""
    pack_all(draft)
    return int(draft.scalar(select(func.sum(blocks.c.size))) or 0)


def _checked_copy(path: Path, copy: Path) -> None:
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    try:
        with (
            closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as source,
            closing(sqlite3.connect(copy)) as target,
        ):
            source.backup(target)
            target.execute(f"SELECT * FROM alembic_version, {streams.name} LIMIT 0")
            if (verdict := target.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(verdict.splitlines()[-1])
    except sqlite3.DatabaseError as error:
        raise UserError(f"{path} is not a whole backup of winnow's: {error}.") from None


def _require_empty(store: Connection) -> None:
    for table in metadata.tables.values():
        if store.execute(select(1).select_from(table).limit(1)).first():
            raise UserError(
                "The store is not empty, and restoring would overwrite it. "
                "Point store.url at a new file or an empty database."
            )


def _continue_sequences(store: Connection) -> None:
    """PostgreSQL does not notice the numbers that copied rows bring."""
    if store.engine.name == "postgresql":
        for column in (streams.c.id, messages.c.sequence):
            sequence = func.pg_get_serial_sequence(column.table.name, column.name)
            store.execute(select(func.setval(sequence, func.max(column))))
