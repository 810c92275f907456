"""Rows of the facts table as one array, and that array as bytes."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import lz4.block
import numpy as np
from pydantic_core import from_json

from winnow.schemas.durations import EVER
from winnow.timeline.arrays import Ints
from winnow.timeline.facts import Facts, checksum

NUMBERS = ("shape", "part", "issued_at", "available_at", "time", "position", "sent_ms")
"""What every fact has. The first five tell it from the other facts of its stream."""
_KEY, _TIME, _FIELDS = slice(5), NUMBERS.index("time"), len(NUMBERS)
_ORDER = [NUMBERS.index(name) for name in ("position", "sent_ms", "available_at", "time")]
_MISSING = np.array(np.nan).view(np.int64)
_STORED = np.dtype("<i8")


class Columns(NamedTuple):
    """Facts of one stream, in the order of `Facts`. One array makes each operation one call."""

    fields: tuple[str, ...]
    array: Ints
    """(the NUMBERS and then the fields, facts). A field holds the bits of floats."""

    @classmethod
    def of(cls, columns: Sequence[Sequence[Any]]) -> "Columns":
        """From the table's NUMBERS and its `body`, a sequence each, in any order."""
        shapes, parts, *others, bodies = columns
        values = from_json(f"[{','.join(bodies)}]")
        fields = tuple(sorted(set().union(*values)))
        array = np.empty((_FIELDS + len(fields), len(values)), np.int64)
        array[:_FIELDS] = shapes, list(map(checksum, parts)), *others
        for floats, name in zip(array[_FIELDS:].view(float), fields, strict=True):
            floats[:] = [one.get(name, np.nan) for one in values]
        return cls(fields, _in_order(array))

    @classmethod
    def unpacked(cls, fields: tuple[str, ...], body: bytes) -> "Columns":
        """Undo `packed`."""
        stored = np.frombuffer(lz4.block.decompress(body, return_bytearray=True), _STORED)
        array = stored.reshape(_FIELDS + len(fields), -1)
        array[:_FIELDS].cumsum(axis=1, out=array[:_FIELDS])
        return cls(fields, array)

    def packed(self) -> bytes:
        """The array, compressed. Its NUMBERS are stored as steps, since those mostly repeat."""
        steps = self.array.astype(_STORED, order="C")
        steps[:_FIELDS, 1:] -= self.array[:_FIELDS, :-1]
        return bytes(lz4.block.compress(steps))

    @property
    def time(self) -> Ints:
        """The time that each fact is about."""
        return self.array[_TIME]

    @property
    def size(self) -> int:
        """How many facts there are."""
        return int(self.array.shape[1])

    def cut(self, start: int, stop: int) -> "Columns":
        """Only the facts at the places from `start` up to `stop`."""
        return Columns(self.fields, self.array[:, start:stop])

    def without_empty_fields(self) -> "Columns":
        """Only the fields that some fact has."""
        used = (self.array[_FIELDS:] != _MISSING).any(axis=1)
        if used.all():
            return self
        fields = tuple(name for name, is_used in zip(self.fields, used, strict=True) if is_used)
        return Columns(fields, np.concatenate([self.array[:_FIELDS], self.array[_FIELDS:][used]]))

    def updated(self, newer: "Columns") -> "Columns":
        """With the newer facts too, each in place of any that has the same key."""
        if not (self.size and newer.size):
            return self if self.size else newer
        fields = tuple(sorted({*self.fields, *newer.fields}))
        array = np.concatenate([self._widened(fields), newer._widened(fields)], axis=1)
        untouched = self.time.searchsorted(newer.time[0])
        if untouched < self.size:
            rest = _in_order(array[:, untouched:])
            array = array[:, : untouched + rest.shape[1]]
            array[:, untouched:] = rest
        return Columns(fields, array)

    def _widened(self, fields: tuple[str, ...]) -> Ints:
        """The array, with a row for each of some fields that include its own."""
        if fields == self.fields:
            return self.array
        array = np.full((_FIELDS + len(fields), self.size), _MISSING)
        array[[*range(_FIELDS), *(_FIELDS + fields.index(n) for n in self.fields)]] = self.array
        return array


NO_FACTS = Columns((), np.empty((_FIELDS, 0), np.int64))


def joined(pieces: Iterable[Columns], fields: tuple[str, ...], most: int) -> Facts:
    """Pieces that follow each other in time, and have at `most` so many facts between them.

    They are taken one at a time, so that years of facts are never in memory twice.
    """
    array, size = np.empty((_FIELDS - 1 + len(fields), most), np.int64), 0
    for piece in pieces:
        array[:, size : size + piece.size] = piece._widened(fields)[1:]  # No reader needs a shape.
        size += piece.size
    array = array[:, :size]
    array.flags.writeable = False  # They are cached, and so shared.
    return Facts(
        **dict(zip(NUMBERS[1:], array, strict=False)),
        withdrawn_at=np.broadcast_to(EVER, size),
        values=dict(zip(fields, array[_FIELDS - 1 :].view(float), strict=True)),
    )


def _in_order(array: Ints) -> Ints:
    """Sorted, and with only the last of any facts that have one key. The key also breaks ties."""
    if (array[_TIME, 1:] > array[_TIME, :-1]).all():
        return array
    array = array.take(np.lexsort(array[_KEY]), axis=1)
    is_last = np.ones(array.shape[1], bool)
    is_last[:-1] = (array[_KEY, 1:] != array[_KEY, :-1]).any(axis=0)
    order = np.lexsort(array[_ORDER])
    return array.take(order[is_last[order]], axis=1)
