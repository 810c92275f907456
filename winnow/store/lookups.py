"""Ask one question for each of many keys, in one statement."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from pydantic_core import to_json
from sqlalchemy import Connection


@dataclass(frozen=True)
class Lookup:
    """`SELECT columns FROM table WHERE condition`, to be run once for each of a list of keys.

    The keys travel as one JSON text, so the statement is the same however many there are.
    """

    key: str
    """The names of a key's parts and their SQL types, like "its_id bigint, since bigint"."""
    columns: str
    table: str
    condition: str
    locks: bool = False
    """Whether the rows are locked for writing, in the order of their keys."""

    def rows(
        self, connection: Connection, keys: Sequence[Sequence[int | str]]
    ) -> list[Sequence[Any]]:
        """What is found, in no order. Each row starts with its key's place in `keys`."""
        if not keys:
            return []
        sql = _sql(self, connection.engine.name)
        return list(connection.exec_driver_sql(sql, (to_json(keys).decode(),)).all())

    def grouped(
        self, connection: Connection, keys: Sequence[Sequence[int | str]]
    ) -> list[list[Sequence[Any]]]:
        """The same rows, in a list for each key."""
        groups: list[list[Sequence[Any]]] = [[] for _ in keys]
        for row in self.rows(connection, keys):
            groups[row[0]].append(row)
        return groups


@cache
def _sql(lookup: Lookup, database: str) -> str:
    """CROSS JOIN and OFFSET 0 keep a planner from scanning the whole table to join it."""
    parts = list(enumerate(part.split() for part in lookup.key.split(",")))
    if database == "sqlite":
        key = ", ".join(f"json_extract(value, '$[{n}]') AS {name}" for n, (name, _) in parts)
        return (
            f"WITH keys AS MATERIALIZED (SELECT key AS place, {key} FROM json_each(?)) "
            f"SELECT place, {lookup.columns} FROM keys CROSS JOIN {lookup.table} "
            f"WHERE {lookup.condition}"
        )
    key = ", ".join(f"(value ->> {n})::{type_} AS {name}" for n, (name, type_) in parts)
    return (
        f"WITH keys AS MATERIALIZED (SELECT ordinality - 1 AS place, {key} "
        "FROM jsonb_array_elements(%s::jsonb) WITH ORDINALITY) SELECT place, found.* FROM keys, "
        f"LATERAL (SELECT {lookup.columns} FROM {lookup.table} WHERE {lookup.condition} OFFSET 0"
        f"{' FOR UPDATE' * lookup.locks}) AS found"
    )
