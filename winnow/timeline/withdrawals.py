"""Facts that were taken back. They are kept, and whatever is due from then on passes them over."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from winnow.schemas.durations import EVER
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


def with_withdrawals(facts: Facts, taken: list[Withdrawal]) -> Facts:
    """The facts, each with the moment at which it was taken back."""
    withdrawn_at = np.full(len(facts), EVER)
    for one in taken:
        rows = slice(*facts.time.searchsorted([one.first, one.end]))
        covered = one.covers(facts.take(rows), facts.part[rows])
        withdrawn_at[rows][covered] = np.minimum(withdrawn_at[rows][covered], one.available_at)
    return replace(facts, withdrawn_at=withdrawn_at)
