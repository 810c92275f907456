"""A stream's stored facts as one array, and the rule by which one replaces another."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from math import isnan
from typing import NamedTuple

import lz4.block
import numpy as np
from pydantic_core import from_json, to_json

from winnow.schemas.durations import EVER
from winnow.timeline.arrays import Ints, Mask
from winnow.timeline.facts import Fact, Facts, Stream

NUMBERS = (
    "repeated_ms", "shape", "part", "issued_at", "position", "sent_ms", "available_at", "time",
)  # fmt: skip
"""What each stored fact has. Facts are in order of the last, then of the one before, and so on.

`part` is a checksum. So is `shape`, of the fields' names, so that a message with other fields
replaces nothing.
"""
_REPEATED, _SHAPE, _PART, _RUN, _POSITION, _SENT, _KNOWN, _TIME, _FIELDS = range(len(NUMBERS) + 1)
_KEY = np.array([_SHAPE, _PART, _RUN, _KNOWN, _TIME])
"""No two of a stream's facts have all of these in common."""
_SCRAMBLE = np.random.default_rng(0).integers(1 << 62, size=len(_KEY)) * 2 + 1
_MISSING = np.array(np.nan).view(np.int64)
STORED = np.dtype("<i8")

Fields = tuple[str, ...]
"""The names of some values, sorted."""


class Columns(NamedTuple):
    """Facts of one stream, in the order of `Facts`. One array makes each operation one call."""

    fields: Fields
    array: Ints
    """(the NUMBERS and then the fields, facts). A field holds the bits of floats."""

    @classmethod
    def merged(cls, pieces: Sequence["Columns"]) -> "Columns":
        """The facts of pieces that need not be sorted, given in the order they were written."""
        fields = fields_of(piece.fields for piece in pieces)
        array = np.concatenate([piece._widened(fields) for piece in pieces], axis=1)
        return cls(fields, _in_order(array))

    @classmethod
    def unpacked(cls, fields: Fields, body: bytes) -> "Columns":
        """Undo `packed`."""
        stored = np.frombuffer(lz4.block.decompress(body, return_bytearray=True), STORED)
        array = stored.reshape(_FIELDS + len(fields), -1)
        array[:_FIELDS].cumsum(axis=1, out=array[:_FIELDS])
        return cls(fields, array)

    def packed(self) -> bytes:
        """The array, compressed. Its NUMBERS are stored as steps, since those mostly repeat."""
        steps = self.array.astype(STORED, order="C")
        steps[:_FIELDS, 1:] -= self.array[:_FIELDS, :-1]
        return bytes(lz4.block.compress(steps))

    @property
    def time(self) -> Ints:
        """The time that each fact is about."""
        return self.array[_TIME]

    @property
    def available_at(self) -> Ints:
        """When each fact became known."""
        return self.array[_KNOWN]

    @property
    def size(self) -> int:
        """How many facts there are."""
        return int(self.array.shape[1])

    def number(self, name: str) -> Ints:
        """One of the NUMBERS of each fact."""
        return self.array[NUMBERS.index(name)]

    def take(self, rows: Mask | slice) -> "Columns":
        """Only these facts."""
        return Columns(self.fields, self.array[:, rows])

    def between(self, first: int, end: int) -> "Columns":
        """The facts about times from `first` up to `end`."""
        return self.take(slice(*self.time.searchsorted((first, end))))

    def each(self, stream: Stream, parts: Sequence[str]) -> Iterator[Fact]:
        """As single facts. Only checksums are stored, so the name of each one's part is given."""
        floats = self.array[_FIELDS:].view(float).T.tolist()
        for numbers, row, part in zip(self.array[:_FIELDS].T.tolist(), floats, parts, strict=True):
            repeated_ms, _, _, run, position, sent_ms, known_at, time = numbers
            values = {name: v for name, v in zip(self.fields, row, strict=True) if not isnan(v)}
            about = stream, time, known_at, values, run, part
            yield Fact(*about, sent_ms, position, repeated_ms=repeated_ms)

    def without_empty_fields(self) -> "Columns":
        """Only the fields that some fact has."""
        used = (self.array[_FIELDS:] != _MISSING).any(axis=1)
        if used.all():
            return self
        fields = tuple(name for name, is_used in zip(self.fields, used, strict=True) if is_used)
        return Columns(fields, np.concatenate([self.array[:_FIELDS], self.array[_FIELDS:][used]]))

    def updated(self, newer: "Columns") -> "Columns":
        """The same as `merged`, for two that are sorted. Only their overlap is sorted again."""
        if not (self.size and newer.size):
            return self if self.size else newer
        fields = fields_of([self.fields, newer.fields])
        array = np.concatenate([self._widened(fields), newer._widened(fields)], axis=1)
        untouched = self.time.searchsorted(newer.time[0])
        if untouched < self.size:
            rest = _in_order(array[:, untouched:])
            array = array[:, : untouched + rest.shape[1]]
            array[:, untouched:] = rest
        return Columns(fields, array)

    def _widened(self, fields: Fields) -> Ints:
        """The array, with a row for each of some fields that include its own."""
        if fields == self.fields:
            return self.array
        array = np.full((_FIELDS + len(fields), self.size), _MISSING)
        array[[*range(_FIELDS), *(_FIELDS + fields.index(n) for n in self.fields)]] = self.array
        return array


NO_FACTS = Columns((), np.empty((_FIELDS, 0), np.int64))


def fields_of(every: Iterable[Fields]) -> Fields:
    """The names that any of these has."""
    return tuple(sorted(set().union(*every)))


@lru_cache(maxsize=1024)
def fields_text(fields: Fields) -> str:
    """As the tables hold them."""
    return to_json(fields).decode()


@lru_cache(maxsize=1024)
def fields_in(text: str) -> Fields:
    """Undo `fields_text`."""
    return tuple(from_json(text))


def joined(pieces: Iterable[Columns], fields: Fields, most: int) -> Facts:
    """Pieces that follow each other in time, and have at `most` so many facts between them.

    They are taken one at a time, so that years of facts are never in memory twice.
    """
    # A checksum has 32 bits.
    types = [np.uint32, *[np.int64] * (_FIELDS - _PART - 1 + len(fields))]
    columns, size = [np.zeros(most, type_) for type_ in types], 0
    for piece in pieces:
        rows, start, size = piece._widened(fields)[_PART:], size, size + piece.size
        # Zeros that are never written take no memory, and most streams have no runs or no parts.
        for row in np.flatnonzero(rows.any(axis=1)).tolist():
            columns[row][start:size] = rows[row]
    for column in columns:
        column.resize(size, refcheck=False)  # A slice would keep the rest in memory.
        column.flags.writeable = False  # They are cached, and so shared.
    numbers, values = columns[: _FIELDS - _PART], columns[_FIELDS - _PART :]
    return Facts(
        **dict(zip(NUMBERS[_PART:], numbers, strict=True)),
        withdrawn_at=np.broadcast_to(EVER, size),
        values={name: bits.view(float) for name, bits in zip(fields, values, strict=True)},
    )


def _in_order(array: Ints) -> Ints:
    """Sorted, and with one fact for each key."""
    if (array[_TIME, 1:] > array[_TIME, :-1]).all():
        return array
    hashes = np.sort(_SCRAMBLE @ array[_KEY])  # Far quicker than to sort by the keys themselves.
    if (hashes[1:] == hashes[:-1]).any():
        array = _distinct(array)
    return array.take(_order(array[_SHAPE:_FIELDS]), axis=1)


def _distinct(array: Ints) -> Ints:
    """Of facts with one key, the last sent stays, and of equals the first written.

    It keeps the last moment at which any of them was repeated.
    """
    array = array.take(_order(np.r_[-array[[_POSITION, _SENT]], array[_KEY]]), axis=1)
    firsts = np.flatnonzero(np.r_[True, np.diff(array[_KEY]).any(axis=0)])
    kept = array.take(firsts, axis=1)
    kept[_REPEATED] = np.maximum.reduceat(array[_REPEATED], firsts)
    return kept


def _order(keys: Ints) -> Ints:
    """A stable sort by the last row, then by the one before. Most rows hold only one value."""
    varies = (keys != keys[:, :1]).any(axis=1)
    varies[-1] = True
    return np.lexsort(keys[varies])
