"""What a batch of rows comes to: facts, most of them as columns, and dead letters."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import Any, TypeVar

import numpy as np

from winnow.feeds.labels import Labels
from winnow.schemas.outputs import DeadLetter
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.timeline.facts import Fact, Stream

T = TypeVar("T")


@dataclass(frozen=True)
class FactColumns:
    """Readings or drivers of one topic, with a column for each field of `Fact`.

    A value is NaN in the rows that do not have it.
    """

    stream: Labels[Stream]
    time: Ints
    available_at: Ints
    values: dict[str, Floats]
    issued_at: Ints
    part: Labels[str]
    sent_ms: Ints
    position: Ints
    backfill: Mask
    latest_until: Ints
    likely_sent_ms: Ints

    def __len__(self) -> int:
        return len(self.time)

    def take(self, rows: Ints | Sequence[int]) -> "FactColumns":
        """Only these rows."""
        taken = {name: one.take(rows) for name, one in vars(self).items() if name != "values"}
        return replace(self, **taken, values={n: one.take(rows) for n, one in self.values.items()})

    def facts(self, values: Sequence[dict[str, float]] | None = None) -> list[Fact]:
        """Each row as a fact, with these values in place of its own if they are given."""
        columns: list[Iterable[Any]] = [
            (values or by_row(self.values, len(self))) if name == "values"
            else getattr(self, name).tolist() if hasattr(self, name)
            else repeat(Fact._field_defaults[name])
            for name in Fact._fields
        ]  # fmt: skip
        # Twice as quick as a named tuple's own constructor, which is written in Python.
        return list(map(tuple.__new__, repeat(Fact), zip(*columns, strict=False)))


def has_none(columns: Iterable[Floats]) -> Mask:
    """Which rows have no number in any of these columns."""
    return np.logical_and.reduce([np.isnan(column) for column in columns])


def by_row(columns: dict[str, Floats], count: int) -> list[dict[str, float]]:
    """The numbers of each of so many rows by name, without those that are NaN."""
    rows: list[dict[str, float]] = [{} for _ in range(count)]
    for name, column in columns.items():
        for row, value in zip(rows, column.tolist(), strict=True):
            if value == value:
                row[name] = value
    return rows


@dataclass(frozen=True)
class Results:
    """Each result has a place, which orders it. A row has `width` places."""

    singles: dict[int, Fact | DeadLetter]
    """By place, those that are not among the columns."""
    columns: FactColumns | None = None
    places: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    """Of the columns' rows, ascending."""
    width: int = 1
    first_row: int = 0
    """The number of the row that has the first place."""
    are_cells: bool = False
    """Whether these are only dead letters about single cells, whose rows have been taken."""

    @classmethod
    def of(cls, results: Iterable[Fact | DeadLetter]) -> "Results":
        """These, in their order."""
        return cls(dict(enumerate(results)))

    def __len__(self) -> int:
        return len(self.places) + len(self.singles)

    def __iter__(self) -> Iterator[Fact | DeadLetter]:
        return iter(self.in_order(FactColumns.facts, lambda single: single))

    def in_order(
        self, of_columns: Callable[[FactColumns], Sequence[T]], of_single: Callable[[Any], T]
    ) -> list[T]:
        """Something for each result, which is made for all the columns' rows at once."""
        made = [
            *(of_columns(self.columns) if self.columns else ()),
            *map(of_single, self.singles.values()),
        ]
        return [made[n] for n in np.argsort(self._all_places).tolist()] if self.singles else made

    def with_rows(self) -> Iterator[tuple[int, Fact | DeadLetter]]:
        """Each result in order, after the number of the row that it came from."""
        rows = self.first_row + np.sort(self._all_places) // self.width
        return zip(rows.tolist(), self, strict=True)

    def letters(self) -> list[tuple[int, DeadLetter]]:
        """Each dead letter in order, after the number of the facts that come before it."""
        letters = {n: one for n, one in self.singles.items() if not isinstance(one, Fact)}
        places = sorted(letters)
        before = np.sort(self._all_places).searchsorted(places) - np.arange(len(places))
        return list(zip(before.tolist(), map(letters.__getitem__, places), strict=True))

    @property
    def _all_places(self) -> Ints:
        return np.concatenate([self.places, np.fromiter(self.singles, np.int64)])
