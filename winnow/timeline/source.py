"""Where facts come from, as far as the forecaster and the schedule need to know."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from winnow.timeline.arrays import Ints
from winnow.timeline.facts import Facts, Stream


class Revision(NamedTuple):
    """Counts that grow when a stream gets facts, and when it gets old ones."""

    batches: int = 0
    backfills: int = 0
    withdrawn_at: int = 0
    """When facts of it were last taken back."""


class FactSource(Protocol):
    """Facts as arrays, whether they lie in a database or in memory."""

    def read(self, stream: Stream, first: int, end: int) -> Facts:
        """Every version of the facts about times from `first` up to `end`, whenever known."""

    def outline(self, stream: Stream, end: int, as_of: int) -> Ints:
        """Enough of the times before `end` to touch every local day that has facts."""

    def revisions(self) -> dict[Stream, Revision]:
        """The revision of each stream that has facts."""

    def next_arrival(self, among: Iterable[Stream], after: int) -> int | None:
        """The first moment after `after` at which one of these streams had news."""

    def last_arrival(self, among: Iterable[Stream], as_of: int) -> int | None:
        """The last moment up to `as_of` at which one of these streams had news."""

    def arrivals(self, stream: Stream, as_of: int, most: int) -> Ints:
        """The last moments up to `as_of` at which a stream had news, oldest first."""
