"""What mapping rows of readings and rows of drivers have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import lru_cache
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

import numpy as np

from winnow.feeds.batch import Batch
from winnow.feeds.intake import Intake
from winnow.feeds.known_times import UNSTATED
from winnow.feeds.labels import Labels
from winnow.feeds.local_clock import LocalClock
from winnow.feeds.mapping.layouts import Getter, Layout, among, label
from winnow.feeds.mapping.times import Times
from winnow.feeds.results import Results
from winnow.schemas.mapping import Mapping
from winnow.timeline.arrays import Ints

T = TypeVar("T")
Rows = Sequence[Any]
Zones = Labels[ZoneInfo | None]

_YEAR_1000, _YEAR_9000 = -30_610_224_000, 221_845_392_000
_CELLS_AT_ONCE = 1 << 16


class Mapper(ABC):
    """One mapping, bound to a feed's columns. Raises ValueError if one is missing."""

    _width = 1
    """How many cells of a row are spread out as rows, or are values of a driver."""

    def __init__(self, mapping: Mapping, layout: Layout, intake: Intake) -> None:
        self._mapping, self._layout, self._intake = mapping, layout, intake
        self.topic = mapping.topic
        self._zone = ZoneInfo(mapping.timezone) if mapping.timezone else None
        self._tests = {n: (layout.find(n), among(choices)) for n, choices in mapping.where.items()}
        self._available_at = self._times("available_at") if self._has("available_at") else None

    def take(self, batch: Batch, rows: Rows, clock: LocalClock) -> Iterator[Results]:
        """What the open rows say. A gap says nothing. `clock` has read the rows before them."""
        size = max(1, _CELLS_AT_ONCE // self._width)
        for first in range(0, len(batch), size):
            piece = batch.piece(first, size)
            yield replace(self._take(piece, rows[first : first + size], clock), first_row=first)
            if piece.lost:
                yield replace(piece.lost_cells(), first_row=first)

    @abstractmethod
    def _take(self, batch: Batch, rows: Rows, clock: LocalClock) -> Results: ...

    def lacking(self, item: Any) -> str | None:
        """A field that `where` names, and that an object does not have."""
        return next((name for name, (get, _) in self._tests.items() if get(item) is None), None)

    def _choose(self, batch: Batch, rows: Rows) -> None:
        """Drop the rows that `where` does not keep."""
        for get, is_chosen in self._tests.values():
            batch.drop(~self._read(batch, rows, get, is_chosen, False).array(bool, bool))

    def _read(
        self, batch: Batch, rows: Rows, get: Getter, parse: Callable[[Any], T], blank: T
    ) -> Labels[T]:
        """What the cells of one column mean. A cell for which `parse` raises refuses its row."""
        return batch.read(parse, self._layout.labels(list(map(get, rows))), blank)

    def _has(self, field: str) -> bool:
        mapping = self._mapping
        return field in mapping.columns or (field in mapping.fields and self._layout.has(field))

    def _getters(self, field: str) -> list[Getter]:
        return [self._layout.find(column) for column in self._mapping.columns.get(field, (field,))]

    def _times(self, field: str) -> Times:
        return Times(self._mapping, self._layout, self._mapping.columns.get(field, (field,)))

    def _names(self, field: str) -> Callable[[Batch, Rows], Labels[str]]:
        """What gives each row's series, source, part or reason."""
        if fixed := getattr(self._mapping, field):
            return lambda batch, _: Labels.same(fixed, len(batch))
        if not self._has(field):
            raise ValueError(f'nothing names the {field}. Set {field} = "…", or columns.{field}')
        (get,) = self._getters(field)
        spelt = lru_cache(maxsize=1 << 16)(self._intake.roster.spelling)

        def name(cell: Any) -> str:
            return spelt(label(cell)[:201]) if field in ("series", "source") else label(cell)

        return lambda batch, rows: self._read(batch, rows, get, name, "").merged()

    def _instants(
        self,
        batch: Batch,
        rows: Rows,
        field: str,
        times: Times,
        zones: Zones,
        clock: LocalClock,
        keys: Labels[Hashable],
    ) -> Ints:
        """Times that are no interval's edge."""
        if not batch.open.any():
            return np.zeros(len(batch), np.int64)
        keys, steps = keys.map(lambda key: (self, field, key)), np.full(len(batch), times.spacing)
        with batch.about(field):
            return in_range(batch, times.instants(batch, rows, zones, clock, keys, steps, False)[0])

    def _stated(
        self,
        batch: Batch,
        rows: Rows,
        zones: Zones,
        clock: LocalClock,
        keys: Callable[[], Labels[Hashable]],
    ) -> Ints:
        """Each row's own `available_at`, or UNSTATED."""
        if self._available_at is not None:
            get = self._getters("available_at")[0]
            is_stated = self._read(batch, rows, get, label, "").array(bool, bool)
            if (is_stated & batch.open).any():
                with batch.only(is_stated):
                    stated = self._instants(
                        batch, rows, "available_at", self._available_at, zones, clock, keys()
                    )
                return np.where(is_stated, stated, UNSTATED)
        return np.full(len(batch), UNSTATED)


def in_range(batch: Batch, times: Ints) -> Ints:
    """The times, of which each that a message cannot spell refuses its row."""
    is_far = (times <= _YEAR_1000) | (times >= _YEAR_9000)
    batch.refuse(is_far, "is far out of range. Check `time_format`")
    return np.where(is_far, 0, times)


def mapping_rows(batch: Batch) -> AbstractContextManager[None]:
    """Python's own words for an overflow within would mean nothing to a user."""
    return batch.rewording(lambda *_: "a time or a number is out of range", OverflowError)
