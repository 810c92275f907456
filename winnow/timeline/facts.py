"""What the input topics said, one fact at a time and as arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np
from pydantic import Field

from winnow.schemas.durations import EVER
from winnow.schemas.outputs import DeadLetter
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.timeline.track import Track

ITEMS_BITS = 22
"""A fact's `position` is its record's offset, and in these lowest bits its place in the array."""
WITHDRAWN_UNTIL = "\0until"
"""The one value of a withdrawal. No message can give a value this name."""


class Stream(NamedTuple):
    """The facts of one series or source on one topic."""

    topic: str
    name: str


class Fact(NamedTuple):
    """One accepted message. `sent_ms` and `position` order those that were known together."""

    stream: Stream
    time: int
    available_at: int
    values: dict[str, float]
    issued_at: int = 0
    part: str = ""
    sent_ms: int = 0
    position: int = 0
    backfill: bool = False
    """Whether it is about so long ago that the models must be trained again."""
    latest_until: int = 0
    """For a monthly or rarer figure that is dated by rule, when the following one is due."""
    likely_sent_ms: int = 0
    """Where `sent_ms` is only when it was read, when it was sent if it is a first version."""
    renews: bool = False
    """Whether it counts even if it is a repeat. Of notices that overlap, the newest holds."""
    repeated_ms: int = 0
    """For a stored one, when it was last sent again."""

    @property
    def withdraws(self) -> bool:
        """Whether it takes back the facts from its time up to its one value."""
        return WITHDRAWN_UNTIL in self.values


class RefusedReading(DeadLetter):
    """A dead letter that leaves a mark among the facts, to cast doubt on the readings around it."""

    mark: Fact = Field(exclude=True)


@lru_cache(maxsize=4096)
def checksum(*names: str) -> int:
    """A number for a part's name, or for the names of a fact's fields. No name at all is 0."""
    return crc32("\0".join(sorted(names)).encode())


_COLUMNS = ("time", "available_at", "sent_ms", "position", "issued_at", "part", "withdrawn_at")
_ROW_BITS = 31
_ROWS = (1 << _ROW_BITS) - 1


@dataclass(frozen=True)
class Facts:
    """Facts of one stream, sorted by time and then from the first known to the last."""

    time: Ints
    available_at: Ints
    sent_ms: Ints
    position: Ints
    issued_at: Ints
    part: Ints
    withdrawn_at: Ints
    values: dict[str, Floats]

    @classmethod
    def empty(cls) -> "Facts":
        """No facts."""
        return cls(**{name: np.empty(0, np.int64) for name in _COLUMNS}, values={})

    @classmethod
    def of(cls, facts: Sequence[Fact]) -> "Facts":
        """Single facts of one stream as arrays, in their own order until they are `merged`."""
        numbers = {
            name: np.array([getattr(fact, name) for fact in facts], np.int64)
            for name in ("time", "available_at", "sent_ms", "position", "issued_at")
        }
        return cls(
            **numbers,
            part=np.array([checksum(fact.part) for fact in facts], np.int64),
            withdrawn_at=np.full(len(facts), EVER),
            values={
                name: np.array([fact.values.get(name, np.nan) for fact in facts], float)
                for name in sorted(set().union(*(fact.values for fact in facts)))
            },
        )

    @classmethod
    def merged(cls, pieces: Sequence["Facts"]) -> "Facts":
        """All of the pieces, which need not be sorted, in order."""
        names = sorted({name for piece in pieces for name in piece.values})
        whole = cls(
            **{name: np.concatenate([getattr(p, name) for p in pieces]) for name in _COLUMNS},
            values={name: np.concatenate([p.column(name) for p in pieces]) for name in names},
        )
        return whole.take(
            np.lexsort((whole.position, whole.sent_ms, whole.available_at, whole.time))
        )

    @property
    def columns(self) -> dict[str, Ints]:
        """The arrays that every fact has, by name."""
        return {name: getattr(self, name) for name in _COLUMNS}

    def __len__(self) -> int:
        return len(self.time)

    @property
    def nbytes(self) -> int:
        """The memory that the arrays take."""
        return 8 * len(self) * (len(_COLUMNS) + len(self.values))

    def column(self, name: str) -> Floats:
        """One field of every fact."""
        return self.values[name] if name in self.values else np.full(len(self), np.nan)

    def take(self, rows: Ints | Mask | slice) -> "Facts":
        """Only these facts."""
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            rows = np.flatnonzero(rows)  # Or each array would search the mask again.
        return Facts(
            **{name: getattr(self, name)[rows] for name in _COLUMNS},
            values={name: values[rows] for name, values in self.values.items()},
        )

    def between(self, first: int, end: int) -> "Facts":
        """The facts about times from `first` up to `end`."""
        return self.take(slice(*np.searchsorted(self.time, [first, end])))

    def known_at(self, as_of: int) -> "Facts":
        """What had been said by then, and not taken back. Even a later field's name is unknown."""
        is_known = (self.available_at <= as_of) & (as_of < self.withdrawn_at)
        count = np.count_nonzero(is_known)
        # What is not yet known mostly comes last, and then nothing need be copied.
        known = self.take(slice(count) if is_known[:count].all() else is_known)
        named = {name: values for name, values in known.values.items() if np.isfinite(values).any()}
        return replace(known, values=named)

    def says_the_same(self, other: "Facts") -> bool:
        """Whether both hold the same facts in the same order, wherever in a feed they stood."""
        about = ("time", "available_at", "issued_at", "part")
        return all(np.array_equal(getattr(self, n), getattr(other, n)) for n in about) and all(
            np.array_equal(self.column(name), other.column(name), equal_nan=True)
            for name in self.values.keys() | other.values.keys()
        )

    def track(self, name: str) -> Track:
        """One field's versions. A fact without it erases nothing, nor does an older run."""
        values = self.column(name)
        has_it = np.isfinite(values)
        # Most fields are in every fact, and then share this work.
        rows = self._all_current if has_it.all() else self._current(np.flatnonzero(has_it))
        return Track(self.time[rows], self.available_at[rows], values[rows])

    def part_tracks(self, name: str) -> Iterator[tuple[int, Track]]:
        """The same for each part that has the field, with its checksum, in the order of those."""
        values = self.column(name)
        # A row's number under its part's, since numbers sort far quicker than they give an order.
        keys = self.part.astype(np.int64) << _ROW_BITS | np.arange(len(self))
        keys = keys[np.isfinite(values)]
        keys.sort()
        while len(keys):
            part = int(keys[0]) >> _ROW_BITS
            own, keys = np.split(keys, [keys.searchsorted(part << _ROW_BITS | _ROWS, "right")])
            rows = self._current(own & _ROWS)
            yield part, Track(self.time[rows], self.available_at[rows], values[rows])

    @cached_property
    def _all_current(self) -> Ints:
        return self._current(np.arange(len(self)))

    def _current(self, rows: Ints) -> Ints:
        """Those of some facts that are not from an older run than one that came before them."""
        if not self._has_runs:
            return rows
        time = self.time[rows]
        run = np.cumsum(np.diff(time, prepend=time[:1]) != 0) * (1 << 35) + self.issued_at[rows]
        return rows[run == np.maximum.accumulate(run)]

    @cached_property
    def _has_runs(self) -> bool:
        return bool(self.issued_at.any())
