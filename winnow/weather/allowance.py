"""How many calls may still be made, counted in a file that outlives the process."""

from collections.abc import Callable
from pathlib import Path

from winnow.schemas.durations import DAY, HOUR, MINUTE
from winnow.weather.cache import open_database

FREE_LIMITS = {MINUTE: 600, HOUR: 5000, DAY: 10_000}
"""The most calls in any span of so many seconds."""

_TABLES = """
CREATE TABLE IF NOT EXISTS calls (server TEXT, time REAL, weight REAL);
CREATE INDEX IF NOT EXISTS calls_in_order ON calls (server, time, weight);
CREATE TABLE IF NOT EXISTS pauses (server TEXT PRIMARY KEY, until REAL);
"""
_OVER_THE_LIMIT = """
SELECT max(time) FROM (
    SELECT time, sum(weight) OVER (ORDER BY time DESC) AS since FROM calls
    WHERE server = ?1 AND time > ?2
) WHERE since > ?3
"""
"""The call that has to leave a span before the rest are few enough."""


class Allowance:
    """The calls to one server. Every process that uses the same file counts towards them."""

    def __init__(
        self, path: Path | None, server: str, limits: dict[int, int], tell: Callable[[str], None]
    ) -> None:
        self._database, self._server = open_database(path, _TABLES, tell), server
        self.limits = limits

    def close(self) -> None:
        """Let go of the file."""
        self._database.close()

    def take(self, calls: float, now: float) -> float:
        """Count so many calls and return 0, or else return the seconds until they are allowed."""
        with self._database as database:
            # The write comes first, so that no other process counts between the look and the call.
            database.execute("DELETE FROM calls WHERE server = ? AND time < ?", self._at(now - DAY))
            query = "SELECT until FROM pauses WHERE server = ? AND until > ?"
            ends = [until for (until,) in database.execute(query, self._at(now))]
            for span, most in self.limits.items():
                query = "SELECT total(weight) FROM calls WHERE server = ? AND time > ?"
                if database.execute(query, self._at(now - span)).fetchone()[0] + calls > most:
                    found = database.execute(_OVER_THE_LIMIT, (*self._at(now - span), most - calls))
                    ends.append(found.fetchone()[0] + span)
            if not ends:
                database.execute("INSERT INTO calls VALUES (?, ?, ?)", (*self._at(now), calls))
        return float(max(ends, default=now) - now)

    def count_as_one(self, taken_at: float) -> None:
        """The request that was counted then was refused, which costs one call whatever its size."""
        with self._database as database:
            query = "UPDATE calls SET weight = 1 WHERE server = ? AND time = ?"
            database.execute(query, self._at(taken_at))

    def pause(self, until: float) -> None:
        """The server has asked for no calls before then."""
        with self._database as database:
            database.execute("INSERT OR REPLACE INTO pauses VALUES (?, ?)", self._at(until))

    def _at(self, time: float) -> tuple[str, float]:
        return self._server, time
