"""Write and read withdrawals."""

from collections.abc import Sequence

from sqlalchemy import Connection

from winnow.store.blocks import Span
from winnow.store.database import upsert
from winnow.store.lookups import Lookup
from winnow.store.tables import withdrawals
from winnow.timeline.withdrawals import Withdrawal

_TOUCHING = Lookup(
    "its_id bigint, since bigint, until bigint",
    ", ".join(f'"{name}"' for name in Withdrawal._fields),
    "withdrawals",
    'stream = its_id AND first < until AND "end" > since',
)


def add_withdrawal(connection: Connection, stream: int, withdrawal: Withdrawal) -> bool:
    """False where the store has it already."""
    insert = upsert(connection, withdrawals).on_conflict_do_nothing().returning(withdrawals.c.end)
    return connection.scalar(insert, withdrawal._asdict() | {"stream": stream}) is not None


def read_withdrawals(connection: Connection, spans: Sequence[Span]) -> dict[int, list[Withdrawal]]:
    """Those that touch each span, by the id of its stream, if that has ever had one."""
    keys = [span.key for span in spans if span.state.withdrawn_at is not None]
    return {
        stream: [Withdrawal(*row[1:]) for row in rows]
        for (stream, _, _), rows in zip(keys, _TOUCHING.grouped(connection, keys), strict=True)
    }
