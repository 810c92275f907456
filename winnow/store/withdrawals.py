"""Facts that were taken back. They stay in the store, and steps due from then on pass them over."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, select

from winnow.schemas.durations import EVER
from winnow.store.database import upsert
from winnow.store.tables import withdrawals
from winnow.timeline.facts import WITHDRAWN_UNTIL, Fact, Facts, checksum


class Withdrawal(NamedTuple):
    """Takes back what had been sent about the times from `first` up to `end`."""

    first: int
    end: int
    issued_at: int
    """Only of this run, unless it is 0."""
    part: int
    """Only of the part with this checksum, unless it is 0."""
    available_at: int
    sent_ms: int
    position: int

    @classmethod
    def of(cls, fact: Fact) -> "Withdrawal":
        """From a fact that `withdraws`."""
        span = fact.time, int(fact.values[WITHDRAWN_UNTIL])
        order = fact.available_at, fact.sent_ms, fact.position
        return cls(*span, fact.issued_at, checksum(fact.part), *order)

    def covers(self, facts: Any, part: Any) -> Any:
        """Whether it takes back one fact, or which of some Facts. `part` is a checksum."""
        sent_before = (facts.sent_ms < self.sent_ms) | (
            (facts.sent_ms == self.sent_ms) & (facts.position < self.position)
        )
        return (
            (self.first <= facts.time)
            & (facts.time < self.end)
            & ((facts.issued_at == self.issued_at) | (self.issued_at == 0))
            & ((part == self.part) | (self.part == 0))
            & (facts.available_at <= self.available_at)
            & sent_before
        )


def add_withdrawal(connection: Connection, stream: int, withdrawal: Withdrawal) -> bool:
    """False where the store has it already."""
    insert = upsert(connection, withdrawals).on_conflict_do_nothing().returning(withdrawals.c.end)
    return connection.scalar(insert, withdrawal._asdict() | {"stream": stream}) is not None


def read_withdrawals(connection: Connection, stream: int, first: int, end: int) -> list[Withdrawal]:
    """Those of one stream that touch the times from `first` up to `end`."""
    query = select(*withdrawals.c[Withdrawal._fields]).filter_by(stream=stream)
    query = query.where(withdrawals.c.first < end, withdrawals.c.end > first)
    return [Withdrawal(*row) for row in connection.execute(query)]


def with_withdrawals(facts: Facts, taken: list[Withdrawal]) -> Facts:
    """The facts, each with the moment at which it was taken back."""
    withdrawn_at = np.full(len(facts), EVER)
    for one in taken:
        rows = slice(*facts.time.searchsorted([one.first, one.end]))
        covered = one.covers(facts.take(rows), facts.part[rows])
        withdrawn_at[rows][covered] = np.minimum(withdrawn_at[rows][covered], one.available_at)
    return replace(facts, withdrawn_at=withdrawn_at)
