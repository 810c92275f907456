"""Facts in memory, which answer every question as the store would."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from winnow.schemas.durations import DAY, EVER
from winnow.timeline.arrays import Ints
from winnow.timeline.facts import WITHDRAWN_UNTIL, Fact, Facts, Stream, checksum
from winnow.timeline.source import Revision
from winnow.timeline.withdrawals import Withdrawal, with_withdrawals

Piece = Mapping[Stream, Facts]
"""The facts of one file or one table."""


def piece_of(facts: Iterable[Fact]) -> dict[Stream, Facts]:
    """Single facts as arrays."""
    by_stream = defaultdict(list)
    for fact in facts:
        by_stream[fact.stream].append(fact)
    return {stream: Facts.of(own) for stream, own in by_stream.items()}


@dataclass(frozen=True)
class Archive:
    """A `FactSource` that never changes."""

    streams: Piece = field(default_factory=dict)
    backfills: Mapping[Stream, int] = field(default_factory=dict)
    """How often each stream's past has been rewritten."""

    @classmethod
    def of(cls, pieces: Sequence[Piece]) -> "Archive":
        """Of two facts about one time that were known together, the later piece's or row's wins."""
        by_stream, passed = defaultdict(list), 0
        for piece in pieces:
            for stream, facts in piece.items():
                by_stream[stream].append(replace(facts, position=facts.position + passed))
            passed += 1 + max((int(f.position.max(initial=0)) for f in piece.values()), default=0)
        merged = {stream: _distinct(Facts.merged(own)) for stream, own in by_stream.items()}
        return cls({stream: _withdrawn(facts) for stream, facts in merged.items()})

    def with_piece(self, piece: Piece) -> "Archive":
        """With these facts too. Only their own streams are merged again."""
        before = {stream: self.streams[stream] for stream in self.streams.keys() & piece}
        return replace(self, streams={**self.streams, **Archive.of([before, piece]).streams})

    def after(self, old: "Archive", learnt_until: int) -> "Archive":
        """These facts in place of the old ones, with a backfill for each past that differs."""
        backfills, none = dict(old.backfills), Facts.empty()
        for stream in old.streams.keys() | self.streams.keys():
            before, now = old.streams.get(stream, none), self.streams.get(stream, none)
            if not _has_the_same_past(before, now, learnt_until):
                backfills[stream] = backfills.get(stream, 0) + 1
        return replace(self, backfills=backfills)

    def agrees_with(self, other: "Archive", until: int) -> bool:
        """Whether both had been told the same by then."""

        def told(archive: Archive, stream: Stream) -> Facts:
            return archive.read(stream, -EVER, EVER).known_at(until)

        every = self.streams.keys() | other.streams.keys()
        return all(told(self, stream).says_the_same(told(other, stream)) for stream in every)

    def read(self, stream: Stream, first: int, end: int) -> Facts:
        return self.streams.get(stream, Facts.empty()).between(first, end)

    def outline(self, stream: Stream, end: int, as_of: int) -> Ints:
        facts = self.streams.get(stream, Facts.empty())
        return facts.time[(facts.time < end) & (facts.available_at <= as_of)]

    def revisions(self) -> dict[Stream, Revision]:
        return {s: Revision(1, self.backfills.get(s, 0)) for s in (*self.streams, *self.backfills)}

    def next_arrival(self, among: Iterable[Stream], after: int) -> int | None:
        later = (self._split(stream, after)[1] for stream in among)
        return min((int(times[0]) for times in later if len(times)), default=None)

    def last_arrival(self, among: Iterable[Stream], as_of: int) -> int | None:
        earlier = (self._split(stream, as_of)[0] for stream in among)
        return max((int(times[-1]) for times in earlier if len(times)), default=None)

    def arrivals(self, stream: Stream, as_of: int, most: int) -> Ints:
        return self._split(stream, as_of)[0][-most:]

    def _split(self, stream: Stream, at: int) -> tuple[Ints, Ints]:
        """The moments of a stream's news up to `at`, and those after it."""
        times = self._arrivals.get(stream, np.empty(0, np.int64))
        cut = times.searchsorted(at, side="right")
        return times[:cut], times[cut:]

    @cached_property
    def _arrivals(self) -> dict[Stream, Ints]:
        return {stream: np.unique(facts.available_at) for stream, facts in self.streams.items()}


def _distinct(facts: Facts) -> Facts:
    """Without a fact that a later one replaces, with the same fields at the same moment."""
    fields = np.zeros(len(facts), np.int64)
    for name, values in facts.values.items():
        fields += checksum(name) * np.isfinite(values)
    key = np.array([fields, facts.part, facts.issued_at, facts.available_at, facts.time])
    order = np.lexsort(key)  # It is stable, so the later of two stays the later.
    replaced = order[:-1][~np.diff(key[:, order]).any(axis=0)]
    return facts.take(np.delete(np.arange(len(facts)), replaced)) if len(replaced) else facts


def _withdrawn(facts: Facts) -> Facts:
    """The withdrawals among the facts, turned into the moment at which each fact was taken back."""
    withdraws = np.isfinite(facts.column(WITHDRAWN_UNTIL))
    if not withdraws.any():
        return facts
    rows = facts.take(withdraws)
    about = rows.time, rows.column(WITHDRAWN_UNTIL).astype(np.int64), rows.issued_at, rows.part
    table = np.c_[*about, rows.available_at, rows.sent_ms, rows.position]
    taken = [Withdrawal(*row) for row in table.tolist()]
    return with_withdrawals(facts.take(~withdraws), taken)


def _has_the_same_past(old: Facts, new: Facts, learnt_until: int) -> bool:
    """Whether they agree on all that was known a day before the old ones ended, or were learnt.

    A file that drops a day at its start for each that it gains at its end has the same past.
    """
    if not (len(old) and len(new)):
        return not (np.r_[old.available_at, new.available_at] < learnt_until - DAY).any()
    dropped, gained = new.time[0] - old.time[0], new.time[-1] - old.time[-1]
    first = new.time[0] if 0 < dropped <= gained + DAY else min(old.time[0], new.time[0])
    until = min(int(old.available_at.max()), learnt_until) - DAY
    before, now = (
        facts.take((facts.time >= first) & (facts.available_at < until)) for facts in (old, new)
    )
    return before.says_the_same(now) and np.array_equal(before.withdrawn_at, now.withdrawn_at)
