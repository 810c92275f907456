"""Learnt state in the store: one row for each typed value."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from random import Random
from threading import Lock
from typing import Any, NamedTuple, TypeVar

from cachetools import RRCache
from safetensors import SafetensorError
from sqlalchemy import Connection, Engine, Executable, bindparam, select

from winnow.forecaster.state import LEARNT, Key, State, Value
from winnow.forecaster.state.fits import Fit
from winnow.store.database import upsert
from winnow.store.packing import packed, unpacked
from winnow.store.tables import state

_CACHE_BYTES = 512 << 20
_KEY = ("type", "owner", "product", "model")
_VERSIONS = select(*state.c[(*_KEY, "version")]).where(
    state.c.owner.in_(bindparam("owners", expanding=True)), state.c.type.in_(LEARNT)
)
_BODY = select(*state.c["version", "body"]).filter_by(**{name: bindparam(name) for name in _KEY})

V = TypeVar("V", bound=Value)


class _Cached(NamedTuple):
    version: int
    size: int
    value: Value


def value_row(key: Key, value: Value, task: str | None) -> dict[str, Any]:
    """A value as `put_values` takes it. It lasts as long as its task."""
    return _columns(key) | {"version": 1, "task": task, "body": packed(value)}


def put_values(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    """Store each value as the next version under its key."""
    if rows:
        connection.execute(_put(connection.engine), rows)


@lru_cache(maxsize=4)
def _put(engine: Engine) -> Executable:
    insert = upsert(engine, state)
    changes = {"version": state.c.version + 1, "body": insert.excluded.body}
    return insert.on_conflict_do_update(index_elements=_KEY, set_=changes)


class StoredState:
    """Reads values, and keeps each in memory until it changes."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._lock = Lock()
        # Values leave at random. A fleet goes in turn, so the oldest would be the next one needed.
        self._cache: RRCache[Key, _Cached] = RRCache(
            _CACHE_BYTES, Random().choice, lambda entry: min(entry.size, _CACHE_BYTES)
        )

    def load(self, owners: Iterable[str], product: str | None = None) -> State:
        """What is learnt about these series and pools; with `product`, not for their others."""
        found = State()
        with self._engine.connect() as connection:
            for name, *rest, version in connection.execute(
                _VERSIONS, {"owners": list(owners)}
            ).all():
                key = Key(LEARNT[name], *rest)
                if key.serves(product):
                    found[key] = self._value(connection, key, version)
        return found

    def some(self, owners: Iterable[str], *types: type[Value]) -> State:
        """Only these types of value, for a reader that has no use for the models."""
        query = select(*state.c[(*_KEY, "body")]).where(
            state.c.owner.in_(list(owners)), state.c.type.in_([one.stored_as for one in types])
        )
        with self._engine.connect() as connection:
            bodies = {Key(LEARNT[name], *key): b for name, *key, b in connection.execute(query)}
        return State({key: unpacked(key.type, body) for key, body in bodies.items()})

    def every(self, type_: type[V]) -> dict[str, V]:
        """Each owner's value of a small type, of which an owner has just one."""
        query = select(*state.c["owner", "body"]).filter_by(type=type_.stored_as)
        with self._engine.connect() as connection:
            return {owner: unpacked(type_, body) for owner, body in connection.execute(query)}

    def put(self, key: Key, value: Value) -> None:
        """Store a value that no step writes."""
        with self._engine.begin() as connection:
            put_values(connection, [value_row(key, value, None)])

    def _value(self, connection: Connection, key: Key, version: int) -> Value:
        with self._lock:
            cached = self._cache.get(key)
        if cached is None or cached.version != version:
            version, body = connection.execute(_BODY, _columns(key)).one()
            cached = _Cached(version, len(body), _decoded(key, body))
            with self._lock:
                self._cache[key] = cached
        return cached.value


def _columns(key: Key) -> dict[str, str]:
    return key._asdict() | {"type": key.type.stored_as}


def _decoded(key: Key, body: bytes) -> Value:
    """A damaged model stops no other, and is trained again. Nothing else can be made anew."""
    try:
        return unpacked(key.type, body)
    except (SafetensorError, ValueError) as error:
        if key.type is not Fit:
            raise
        return Fit(error=f"its stored form is damaged: {error}")
