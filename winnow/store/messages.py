"""The messages that steps wrote. Those not yet sent are the outbox."""

import time
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import compress
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import (
    ColumnElement,
    Connection,
    Engine,
    Executable,
    bindparam,
    exists,
    false,
    func,
    select,
    update,
)

from winnow.schemas.outputs import OUTPUTS, Bids, Forecast, Output, SeriesOutput
from winnow.store.database import upsert
from winnow.store.tables import messages

M = TypeVar("M", bound=Output)
_FIRST_PAGE, _PAGE, _LAST_SOUGHT = 8, 2000, 1000
_WAITS = messages.c.sent == false()
_EACH_WAITS = select(*(exists().where(_WAITS, messages.c.topic == topic) for topic in OUTPUTS))
FORECAST_TOPICS = (Forecast.topic_name, Bids.topic_name)


class Outgoing(NamedTuple):
    """A message that waits to be sent."""

    sequence: int
    topic: str
    series: str | None
    body: str


def message_row(message: Output) -> dict[str, Any]:
    """A message as `add_messages` takes it."""
    return {
        "id": message.id,
        "topic": message.topic_name,
        "series": message.series,
        "product": getattr(message, "product", ""),
        "issued_at": int(
            message.issued_at.timestamp() if isinstance(message, SeriesOutput) else time.time()
        ),
        "sent": False,
        "body": message.model_dump_json(),
    }


def add_messages(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    """Put messages in the outbox, except any whose id has been there."""
    if rows:
        connection.execute(_add(connection.engine), rows)


@lru_cache(maxsize=4)
def _add(engine: Engine) -> Executable:
    return upsert(engine, messages).on_conflict_do_nothing()


class Messages:
    """The outbox, and what has passed through it."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def unsent(self, most: int = 500, topics: Iterable[str] = OUTPUTS) -> list[Outgoing]:
        """The oldest messages of each topic in the outbox, up to so many of each."""
        query = select(*messages.c[Outgoing._fields]).where(_WAITS).order_by(messages.c.sequence)
        with self._engine.connect() as connection:
            each = [connection.execute(query.filter_by(topic=t).limit(most)).all() for t in topics]
        return sorted(Outgoing(*row) for rows in each for row in rows)

    def waiting_topics(self) -> list[str]:
        """Those that have a message in the outbox."""
        with self._engine.connect() as connection:
            return list(compress(OUTPUTS, connection.execute(_EACH_WAITS).one()))

    def mark_sent(self, sent: Sequence[Outgoing]) -> None:
        """Take messages out of the outbox, once they are safely delivered."""
        these = messages.c.sequence.in_([message.sequence for message in sent])
        with self._engine.begin() as connection:
            connection.execute(update(messages).where(these).values(sent=True))

    def outbox_depth(self) -> int:
        """How many messages wait."""
        with self._engine.connect() as connection:
            return connection.scalar(select(func.count()).where(_WAITS)) or 0

    def is_waiting(self, message_id: str) -> bool:
        """Whether this forecast, or its bids, are still in the outbox."""
        one = messages.alias()
        same = [messages.c[name] == one.c[name] for name in ("series", "issued_at")]
        query = select(messages.c.id).where(
            one.c.id == message_id, *same, _WAITS, messages.c.topic.in_(FORECAST_TOPICS)
        )
        with self._engine.connect() as connection:
            return connection.scalar(query.limit(1)) is not None

    def count(self, kind: type[Output]) -> int:
        """How many messages of one topic the store holds."""
        with self._engine.connect() as connection:
            query = select(func.count()).where(messages.c.topic == kind.topic_name)
            return connection.scalar(query) or 0

    def newest(
        self,
        kind: type[M],
        series: str,
        product: str = "",
        most: int | None = None,
        until: int | None = None,
    ) -> Iterator[M]:
        """A series' messages on one topic, newest first. Forecasts and scores need a `product`."""
        query = select(messages.c.body)
        query = query.filter_by(topic=kind.topic_name, series=series, product=product)
        if until is not None:
            query = query.where(messages.c.issued_at <= until)
        query = query.order_by(messages.c.issued_at.desc(), messages.c.sequence.desc())
        read, page = 0, most or _FIRST_PAGE
        while True:  # Without `most`, in growing pages, since the caller may soon have enough.
            with self._engine.connect() as connection:
                bodies = connection.scalars(query.offset(read).limit(page)).all()
            yield from map(kind.model_validate_json, bodies)
            if most or len(bodies) < page:
                return
            read, page = read + page, min(4 * page, _PAGE)

    def latest_body(self, topic: str, series: str, products: Iterable[str]) -> str | None:
        """A series' newest message among these products, exactly as it was sent."""
        query = select(*messages.c["issued_at", "sequence", "body"]).limit(1)
        query = query.order_by(messages.c.issued_at.desc(), messages.c.sequence.desc())
        query = query.filter_by(topic=topic, series=series)
        with self._engine.connect() as connection:
            rows = [row for p in products for row in connection.execute(query.filter_by(product=p))]
        return max(rows).body if rows else None

    def issue_times(self, ids: Iterable[str]) -> dict[str, int]:
        """When each of these messages was issued, if it is still kept."""
        query = select(*messages.c["id", "issued_at"]).where(messages.c.id.in_(list(ids)))
        with self._engine.connect() as connection:
            return dict(connection.execute(query).all())

    def last_sequence(self) -> int:
        """The number of the message that was stored last."""
        with self._engine.connect() as connection:
            return connection.scalar(select(func.max(messages.c.sequence))) or 0

    def stored_last(self, kind: type[M], most: int) -> list[M]:
        """Those of one topic that are among the last thousand stored, the newest first."""
        last = select(*messages.c["sequence", "topic"]).order_by(messages.c.sequence.desc())
        with self._engine.connect() as connection:
            # The topic is picked here, or the database would go through all that topic's messages.
            rows = connection.execute(last.limit(_LAST_SOUGHT))
            own = [number for number, topic in rows if topic == kind.topic_name]
            query = select(messages.c.body).where(messages.c.sequence.in_(sorted(own)[-most:]))
            bodies = connection.scalars(query.order_by(messages.c.sequence.desc())).all()
        return list(map(kind.model_validate_json, bodies))

    def stored_after(self, sequence: int, products: Iterable[str]) -> dict[int, str | None]:
        """The series of each later message of these products, by that message's number."""
        query = select(*messages.c["sequence", "series"]).where(
            messages.c.sequence > sequence, messages.c.product.in_(list(products))
        )
        with self._engine.connect() as connection:
            return dict(connection.execute(query).all())

    def last_issued(self, wanted: Iterable[tuple[str, str]]) -> dict[tuple[str, str], int]:
        """When the newest forecast of each series and product was issued, where there is one."""
        query = select(func.max(messages.c.issued_at)).filter_by(
            topic=Forecast.topic_name, series=bindparam("series"), product=bindparam("product")
        )
        with self._engine.connect() as connection:
            times = {
                (s, p): connection.scalar(query, {"series": s, "product": p}) for s, p in wanted
            }
        return {place: issued_at for place, issued_at in times.items() if issued_at is not None}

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
