"""The store, and its two transactions: a batch of ingest, and a step."""

from collections.abc import Mapping, Sequence
from typing import Self

from sqlalchemy import bindparam, delete, func, insert, select

from winnow.forecaster.outcome import OpenForecast, Outcome, SentFigures
from winnow.schedule.cursor import Cursor
from winnow.schemas.errors import UserError
from winnow.schemas.outputs import DeadLetter
from winnow.schemas.settings import sqlite_path
from winnow.store.cursors import Cursors, move_cursor
from winnow.store.database import connect, writing
from winnow.store.facts import FactReader
from winnow.store.health import Health
from winnow.store.ingest import add_facts
from winnow.store.messages import Messages, add_messages
from winnow.store.offsets import Offsets, Positions, advance_offsets
from winnow.store.packing import packed, unpacked
from winnow.store.state import StoredState, put_value
from winnow.store.tables import cursors, open_forecasts, streams
from winnow.timeline.facts import Fact, RefusedReading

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


class Store:
    """One database. It may be shared by threads."""

    def __init__(self, url: str, durable: bool = True) -> None:
        self.engine = connect(url, durable)
        self.facts = FactReader(self.engine)
        self.state = StoredState(self.engine)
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
        bodies = {key: packed(value) for key, value in outcome.state.items()}
        opened = [f._asdict() | {"figures": packed(sent)} for f, sent in outcome.opened.items()]
        with self.engine.begin() as connection:
            if not move_cursor(connection, cursor):
                return False
            for key, body in bodies.items():
                put_value(connection, key, body, cursor.task)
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

    def sent_figures(self, ids: Sequence[str]) -> dict[str, SentFigures]:
        """What settling each of these forecasts needs, by its id, if it is still open."""
        these = open_forecasts.c.id.in_(ids)
        with self.engine.connect() as connection:
            rows = connection.execute(select(*open_forecasts.c["id", "figures"]).where(these))
            return {row.id: unpacked(SentFigures, row.figures) for row in rows}
