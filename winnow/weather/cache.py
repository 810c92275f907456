"""The runs that have been fetched, in a SQLite file, which a kill cannot leave half written."""

import sqlite3
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from winnow.schemas.durations import EVER
from winnow.weather.sites import Run, Site

_TABLES = """
CREATE TABLE IF NOT EXISTS subjects (id INTEGER PRIMARY KEY, description TEXT UNIQUE);
CREATE TABLE IF NOT EXISTS runs (
    subject INTEGER, start INTEGER, available_at INTEGER, body BLOB, PRIMARY KEY (subject, start)
);
CREATE INDEX IF NOT EXISTS runs_by_start ON runs (start, available_at);
CREATE TABLE IF NOT EXISTS gaps (
    server TEXT, model TEXT, start INTEGER, PRIMARY KEY (server, model, start)
);
"""


def open_database(
    path: Path | None, tables: str, tell: Callable[[str], None]
) -> sqlite3.Connection:
    """A database with these tables. It is in memory without a path, or with one that is no use."""
    try:
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        database = sqlite3.connect(path or ":memory:", timeout=30, check_same_thread=False)
        database.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {tables}")
        database.execute("PRAGMA user_version = 1")  # Which also shows that it can be written.
    except (OSError, sqlite3.Error) as error:
        tell(
            f"Cannot use {path} ({getattr(error, 'strerror', error)}), so nothing is kept there. "
            "Delete it if it is damaged, or set weather.cache to another folder."
        )
        return open_database(None, tables, tell)
    return database


class Cache:
    """Runs are kept under all that decides their values, and not under a series' name."""

    def __init__(self, path: Path | None, server: str, tell: Callable[[str], None]) -> None:
        self._database, self._server = open_database(path, _TABLES, tell), server
        self._subjects: dict[Site, int] = {}

    def close(self) -> None:
        """Let go of the file."""
        self._database.close()

    def known_times(self, site: Site) -> dict[int, int]:
        """The `available_at` of each run that is kept for a site, by its start."""
        query = "SELECT start, available_at FROM runs WHERE subject = ?"
        return dict(self._database.execute(query, [self._subject(site)]))

    def read(self, site: Site, starts: Iterable[int]) -> list[Run]:
        """Those of these runs that are kept, oldest first."""
        query = "SELECT start, available_at, body FROM runs WHERE subject = ? AND start = ?"
        subject, shape = self._subject(site), (site.hours, len(site.variables))
        return [
            Run(start, available_at, np.frombuffer(zlib.decompress(body), "<f8").reshape(shape))
            for wanted in sorted(starts)
            for start, available_at, body in self._database.execute(query, [subject, wanted])
        ]

    def keep(self, runs: dict[Site, Run]) -> None:
        """A run that is there already stays as it is, so that it is never dated anew."""
        rows = [
            (self._subject(site), start, known, zlib.compress(values.astype("<f8").tobytes(), 1))
            for site, (start, known, values) in runs.items()
        ]
        with self._database:
            self._database.executemany("INSERT OR IGNORE INTO runs VALUES (?, ?, ?, ?)", rows)

    def forget_runs(self) -> None:
        """For a worker, whose runs are in the store once they are published."""
        with self._database:
            self._database.execute("DELETE FROM runs")

    def forget_empty_runs(self, since: int) -> None:
        """So that they are asked for again."""
        with self._database:
            self._database.execute(
                "DELETE FROM runs WHERE available_at = ? AND start > ?", [EVER, since]
            )

    def gaps(self) -> set[tuple[str, int]]:
        """The model and start of each run that the archive lacks."""
        query = "SELECT model, start FROM gaps WHERE server = ?"
        return set(self._database.execute(query, [self._server]))

    def keep_gap(self, model: str, start: int) -> None:
        """Note that the archive lacks a run, so that it is not asked for again."""
        with self._database:
            row = self._server, model, start
            self._database.execute("INSERT OR IGNORE INTO gaps VALUES (?, ?, ?)", row)

    def _subject(self, site: Site) -> int:
        if site not in self._subjects:
            text = [repr((self._server, site.model.name, site.place, site.variables, site.hours))]
            with self._database as database:
                database.execute("INSERT OR IGNORE INTO subjects (description) VALUES (?)", text)
                found = database.execute("SELECT id FROM subjects WHERE description = ?", text)
                (self._subjects[site],) = found.fetchone()
        return self._subjects[site]
