"""Models and other state, as named arrays with a JSON header. Reading one runs no code."""

import json
from collections.abc import Callable
from threading import Lock
from typing import Any, NamedTuple, TypeVar

import numpy as np
import safetensors.numpy
from cachetools import LRUCache
from sqlalchemy import Connection, Engine, bindparam, select

from winnow.store.database import upsert
from winnow.store.tables import documents
from winnow.timeline.arrays import Arrays

_CACHE_BYTES = 512 << 20
_HEADER = "__header__"
_VERSION = select(documents.c.version).where(documents.c.name == bindparam("name"))

T = TypeVar("T")


class Document(NamedTuple):
    """What is stored under one name."""

    header: dict[str, Any]
    arrays: Arrays

    def packed(self) -> bytes:
        """In the safetensors format."""
        header = np.frombuffer(json.dumps(self.header).encode(), np.uint8)
        arrays = {name: np.ascontiguousarray(array) for name, array in self.arrays.items()}
        return safetensors.numpy.save(arrays | {_HEADER: header})

    @classmethod
    def unpacked(cls, body: bytes) -> "Document":
        """Undo `packed`."""
        arrays = safetensors.numpy.load(body)
        return cls(json.loads(arrays.pop(_HEADER).tobytes()), arrays)


def put_document(connection: Connection, name: str, body: bytes, task: str | None) -> None:
    """Store a packed document as the next version of its name."""
    insert = upsert(connection, documents)
    changes = {"version": documents.c.version + 1, "body": insert.excluded.body}
    connection.execute(
        insert.on_conflict_do_update(index_elements=["name"], set_=changes),
        {"name": name, "version": 1, "task": task, "body": body},
    )


class DocumentReader:
    """Reads documents, and keeps what was built from each until it changes."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._lock = Lock()
        self._built: LRUCache[str, tuple[int, int, Any]] = LRUCache(
            _CACHE_BYTES, lambda entry: min(entry[1], _CACHE_BYTES)
        )

    def get(self, name: str, build: Callable[[Document], T]) -> T | None:
        """What `build` makes of a document, if there is one. A name has just one `build`."""
        with self._engine.connect() as connection:
            version = connection.scalar(_VERSION, {"name": name})
            if version is None:
                return None
            with self._lock:
                entry = self._built.get(name)
            if entry is not None and entry[0] == version:
                return entry[2]
            row = connection.execute(select(documents).where(documents.c.name == name)).one()
        built = build(Document.unpacked(row.body))
        with self._lock:
            self._built[name] = (row.version, len(row.body), built)
        return built

    def headers(self, prefix: str) -> dict[str, dict[str, Any]]:
        """The header of each small document whose name begins so, by the rest of its name."""
        with self._engine.connect() as connection:
            rows = connection.execute(select(documents).where(documents.c.name.startswith(prefix)))
            return {r.name.removeprefix(prefix): Document.unpacked(r.body).header for r in rows}

    def header(self, name: str) -> dict[str, Any]:
        """The header of a document that has no arrays; empty where there is none."""
        return self.get(name, lambda document: document.header) or {}
