"""Keep the names of turbines and other parts, of which a stored fact has only a checksum.

No forecast needs them. They are the user's data, and would otherwise be lost.
"""

from collections.abc import Collection

from sqlalchemy import Connection

from winnow.store.database import execute_many
from winnow.store.lookups import Lookup

_KNOWN = Lookup("its_name text", "name", "parts", "name = its_name")


def add_parts(connection: Connection, names: Collection[str]) -> None:
    """Store those that are new."""
    # In one order, so that two workers' inserts cannot wait for each other.
    named = [(name,) for name in sorted(names) if name]
    known = _KNOWN.grouped(connection, named)
    new = [name for name, found in zip(named, known, strict=True) if not found]
    execute_many(connection, "INSERT INTO parts VALUES (?) ON CONFLICT DO NOTHING", new)
