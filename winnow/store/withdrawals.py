"""Write and read withdrawals."""

from sqlalchemy import Connection, select

from winnow.store.database import upsert
from winnow.store.tables import withdrawals
from winnow.timeline.withdrawals import Withdrawal


def add_withdrawal(connection: Connection, stream: int, withdrawal: Withdrawal) -> bool:
    """False where the store has it already."""
    insert = upsert(connection, withdrawals).on_conflict_do_nothing().returning(withdrawals.c.end)
    return connection.scalar(insert, withdrawal._asdict() | {"stream": stream}) is not None


def read_withdrawals(connection: Connection, stream: int, first: int, end: int) -> list[Withdrawal]:
    """Those of one stream that touch the times from `first` up to `end`."""
    query = select(*withdrawals.c[Withdrawal._fields]).filter_by(stream=stream)
    query = query.where(withdrawals.c.first < end, withdrawals.c.end > first)
    return [Withdrawal(*row) for row in connection.execute(query)]
