"""The messages that steps wrote. Those not yet sent are the outbox."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from sqlalchemy import ColumnElement, Connection, Engine, false, func, select, update

from winnow.schemas.outputs import Output
from winnow.store.database import upsert
from winnow.store.tables import messages

M = TypeVar("M", bound=Output)
_PAGE = 2000


class Outgoing(NamedTuple):
    """A message that waits to be sent."""

    sequence: int
    topic: str
    series: str | None
    body: str


def add_messages(connection: Connection, new: Sequence[Output]) -> None:
    """Put messages in the outbox, except any whose id has been there."""
    rows = [
        {
            "id": message.id,
            "topic": message.topic_name,
            "series": message.series,
            "issued_at": message.issued_at and int(message.issued_at.timestamp()),
            "sent": False,
            "body": message.model_dump_json(),
        }
        for message in new
    ]
    if rows:
        connection.execute(upsert(connection, messages).on_conflict_do_nothing(), rows)


class Messages:
    """The outbox, and what has passed through it."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def unsent(self, most: int = 500) -> list[Outgoing]:
        """The oldest messages in the outbox."""
        query = select(*messages.c[Outgoing._fields]).where(messages.c.sent == false())
        with self._engine.connect() as connection:
            rows = connection.execute(query.order_by(messages.c.sequence).limit(most))
            return [Outgoing(*row) for row in rows]

    def mark_sent(self, sent: Sequence[Outgoing]) -> None:
        """Take messages out of the outbox, once they are safely delivered."""
        these = messages.c.sequence.in_([message.sequence for message in sent])
        with self._engine.begin() as connection:
            connection.execute(update(messages).where(these).values(sent=True))

    def outbox_depth(self) -> int:
        """How many messages wait."""
        with self._engine.connect() as connection:
            return connection.scalar(select(func.count()).where(messages.c.sent == false())) or 0

    def count(self, kind: type[Output]) -> int:
        """How many messages of one topic the store holds."""
        with self._engine.connect() as connection:
            query = select(func.count()).where(messages.c.topic == kind.topic_name)
            return connection.scalar(query) or 0

    def newest(
        self, kind: type[M], series: str, most: int | None = None, until: int | None = None
    ) -> Iterator[M]:
        """A series' messages on one topic, newest first."""
        query = select(messages.c.body).where(
            messages.c.topic == kind.topic_name, messages.c.series == series
        )
        if until is not None:
            query = query.where(messages.c.issued_at <= until)
        query = query.order_by(messages.c.issued_at.desc(), messages.c.sequence.desc()).limit(most)
        with self._engine.connect() as connection:
            return map(kind.model_validate_json, connection.scalars(query).all())

    def since(self, kind: type[M], series: str, first: int) -> Iterator[M]:
        """A series' messages on one topic that were issued from `first` on, as they were stored."""
        return self._paged(kind, messages.c.series == series, messages.c.issued_at >= first)

    def every(self, kind: type[M]) -> Iterator[M]:
        """All of one topic's messages, as they were stored."""
        return self._paged(kind)

    def _paged(self, kind: type[M], *where: ColumnElement[bool]) -> Iterator[M]:
        query = select(messages.c.sequence, messages.c.body).order_by(messages.c.sequence)
        query, after = query.where(messages.c.topic == kind.topic_name, *where).limit(_PAGE), -1
        while True:
            with self._engine.connect() as connection:
                rows = connection.execute(query.where(messages.c.sequence > after)).all()
            yield from (kind.model_validate_json(row.body) for row in rows)
            if len(rows) < _PAGE:
                return
            after = rows[-1].sequence
