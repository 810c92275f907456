"""The store, and its two transactions: a batch of ingest, and a step."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from sqlalchemy import bindparam, delete, func, insert, select

from winnow.schemas.errors import UserError
from winnow.schemas.outputs import DeadLetter, Output
from winnow.schemas.settings import sqlite_path
from winnow.store.cursors import Cursor, Cursors, move_cursor
from winnow.store.database import connect, writing
from winnow.store.documents import Document, DocumentReader, put_document
from winnow.store.facts import FactReader
from winnow.store.health import Health
from winnow.store.ingest import add_facts
from winnow.store.messages import Messages, add_messages
from winnow.store.offsets import Offsets, Positions, advance_offsets
from winnow.store.tables import cursors, open_forecasts, streams
from winnow.timeline.facts import Fact, RefusedReading


class OpenForecast(NamedTuple):
    """A forecast that waits for its truth."""

    id: str
    series: str
    product: str
    issued_at: int
    first_start: int
    last_start: int


_UNSETTLED = (
    select(*open_forecasts.c[OpenForecast._fields])
    .filter_by(series=bindparam("name"))
    .order_by("issued_at", "id")
)
_CHANGES = select(
    *(
        select(func.sum(count)).scalar_subquery()
        for count in (cursors.c.version, streams.c.revision)
    )
)


@dataclass
class Outcome:
    """All that one step changes."""

    messages: list[Output] = field(default_factory=list)
    documents: dict[str, Document] = field(default_factory=dict)
    opened: dict[OpenForecast, Document] = field(default_factory=dict)
    closed: list[str] = field(default_factory=list)
    conditions: dict[tuple[str, str], str | None] = field(default_factory=dict)
    """By series and alert code: what is wrong, or None where the step found nothing wrong."""


class Store:
    """One database. It may be shared by threads."""

    def __init__(self, url: str, durable: bool = True) -> None:
        self.engine = connect(url, durable)
        self.facts = FactReader(self.engine)
        self.documents = DocumentReader(self.engine)
        self.messages = Messages(self.engine)
        self.cursors = Cursors(self.engine)
        self.offsets = Offsets(self.engine)
        self.health = Health(self.engine)

    @classmethod
    def existing(cls, url: str) -> Self:
        """A store to read, where a mistyped path should not make an empty one."""
        if (path := sqlite_path(url)) and not path.exists():
            raise UserError(
                f"There is no store at {url}. Start `winnow worker`, or check store.url."
            )
        return cls(url)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.dispose()

    def ingest(
        self,
        facts: Sequence[Fact],
        dead_letters: Sequence[DeadLetter] = (),
        reached: Positions | None = None,
        identities: Mapping[str, str] | None = None,
    ) -> bool:
        """Store a batch whole or not at all. Storing it again changes nothing.

        False where a topic is no longer the one in `identities`, and must be read from its start.
        """
        marks = [letter.mark for letter in dead_letters if isinstance(letter, RefusedReading)]
        with writing(self.engine) as connection:
            if facts or marks:
                add_facts(connection, [*facts, *marks])
            add_messages(connection, dead_letters)
            return advance_offsets(connection, reached or {}, identities or {})

    def commit(self, cursor: Cursor, outcome: Outcome) -> bool:
        """Store a step's state and messages together, unless somebody else has done the step."""
        documents = {name: document.packed() for name, document in outcome.documents.items()}
        opened = [f._asdict() | {"basis": basis.packed()} for f, basis in outcome.opened.items()]
        with self.engine.begin() as connection:
            if not move_cursor(connection, cursor):
                return False
            for name, body in documents.items():
                put_document(connection, name, body, cursor.task)
            if outcome.closed:
                closed = open_forecasts.c.id.in_(outcome.closed)
                connection.execute(delete(open_forecasts).where(closed))
            if opened:
                connection.execute(insert(open_forecasts), opened)
            add_messages(connection, outcome.messages)
        return True

    def changes(self) -> tuple[int, int]:
        """Two counts, that change with every step and with every batch of facts."""
        with self.engine.connect() as connection:
            steps, batches = connection.execute(_CHANGES).one()
        return int(steps or 0), int(batches or 0)

    def unsettled(self, series: str) -> list[OpenForecast]:
        """A series' forecasts that have no score yet, oldest first."""
        with self.engine.connect() as connection:
            return [
                OpenForecast(*r) for r in connection.execute(_UNSETTLED, {"name": series}).all()
            ]

    def bases(self, ids: Sequence[str]) -> dict[str, Document]:
        """What each of these forecasts was made from, by its id, if it is still open."""
        these = open_forecasts.c.id.in_(ids)
        with self.engine.connect() as connection:
            rows = connection.execute(select(*open_forecasts.c["id", "basis"]).where(these))
            return {row.id: Document.unpacked(row.basis) for row in rows}
