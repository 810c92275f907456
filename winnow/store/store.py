"""The store, and its two transactions: a batch of ingest, and one of steps."""

from collections.abc import Mapping, Sequence
from itertools import chain, compress
from typing import Any, NamedTuple, Self

from sqlalchemy import bindparam, delete, func, insert, select

from winnow.forecaster.outcome import OpenForecast, Outcome, SentFigures
from winnow.schedule.cursor import Cursor
from winnow.schemas.errors import UserError
from winnow.schemas.outputs import DeadLetter
from winnow.schemas.settings import sqlite_path
from winnow.store.compaction import pack_all
from winnow.store.cursors import Cursors, move_cursors
from winnow.store.database import connect, writing
from winnow.store.facts import FactReader
from winnow.store.health import Health
from winnow.store.ingest import add_facts
from winnow.store.messages import Messages, add_messages, message_row
from winnow.store.offsets import Offsets, Positions, advance_offsets
from winnow.store.packing import packed, unpacked
from winnow.store.state import StoredState, put_values, value_row
from winnow.store.tables import cursors, open_forecasts, streams
from winnow.timeline.facts import Fact, RefusedReading

_UNSETTLED = (
    select(*open_forecasts.c[OpenForecast._fields])
    .filter_by(series=bindparam("name"))
    .order_by("issued_at", "id")
)
_OPEN, _CLOSE = insert(open_forecasts), delete(open_forecasts).filter_by(id=bindparam("closed"))
_FIGURES = select(*open_forecasts.c["id", "figures"]).where(
    open_forecasts.c.id.in_(bindparam("ids", expanding=True))
)
_CHANGES = select(
    *(
        select(func.sum(count)).scalar_subquery()
        for count in (cursors.c.version, streams.c.revision)
    )
)


class _Changes(NamedTuple):
    """An outcome as rows. They are made before the transaction, which is to be short."""

    values: list[dict[str, Any]]
    closed: list[dict[str, Any]]
    opened: list[dict[str, Any]]
    messages: list[dict[str, Any]]

    @classmethod
    def of(cls, task: str, outcome: Outcome) -> "_Changes":
        return cls(
            [value_row(key, value, task) for key, value in outcome.state.items()],
            [{"closed": forecast_id} for forecast_id in outcome.closed],
            [one._asdict() | {"figures": packed(sent)} for one, sent in outcome.opened.items()],
            [message_row(message) for message in outcome.messages],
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
        loading: bool = False,
    ) -> bool:
        """Store a batch whole or not at all. Storing it again changes nothing.

        False where a topic is no longer the one in `identities`, and must be read from its start.
        Files in any order go in quickly with `loading`, and are then followed by a call of `pack`.
        """
        marks = [letter.mark for letter in dead_letters if isinstance(letter, RefusedReading)]
        with writing(self.engine) as connection:
            if facts or marks:
                add_facts(connection, [*facts, *marks], loading)
            add_messages(connection, [message_row(letter) for letter in dead_letters])
            return advance_offsets(connection, reached or {}, identities or {})

    def pack(self) -> None:
        """Put all the facts in the form that is quickest to read."""
        with writing(self.engine) as connection:
            pack_all(connection)

    def commit(self, cursor: Cursor, outcome: Outcome) -> bool:
        """Store a step's state and messages together, unless somebody else has done the step."""
        return self.commit_all([(cursor, outcome)])[0]

    def commit_all(self, steps: Sequence[tuple[Cursor, Outcome]]) -> list[bool]:
        """The same for many steps, in one transaction."""
        changes = [_Changes.of(cursor.task, outcome) for cursor, outcome in steps]
        with self.engine.begin() as connection:
            moved = move_cursors(connection, [cursor for cursor, _ in steps])
            ours = zip(_Changes([], [], [], []), *compress(changes, moved), strict=True)
            values, closed, opened, messages = (list(chain(*rows)) for rows in ours)
            put_values(connection, values)
            for statement, rows in ((_CLOSE, closed), (_OPEN, opened)):
                if rows:
                    connection.execute(statement, rows)
            add_messages(connection, messages)
        return moved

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
        with self.engine.connect() as connection:
            rows = connection.execute(_FIGURES, {"ids": ids})
            return {row.id: unpacked(SentFigures, row.figures) for row in rows}
