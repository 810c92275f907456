"""Rows that go through the rules together, a column at a time."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import islice
from typing import TypeVar

import numpy as np

from winnow.feeds.labels import Labels
from winnow.feeds.letters import Origins, dead_letter
from winnow.feeds.results import FactColumns, Results
from winnow.schemas.outputs import DeadLetter
from winnow.timeline.arrays import Ints, Mask
from winnow.timeline.facts import Fact

T = TypeVar("T")
U = TypeVar("U")

_REFUSALS = (ValueError, OverflowError)


class Batch:
    """A row is `open` until a rule drops it, refuses it, or settles what becomes of it.

    So the first rule that a row breaks gives its reason, as if the rows were read one by one.
    Columns keep their length throughout, and what they hold for a closed row means nothing.
    `raw` gives a row as its dead letter shows it.
    """

    def __init__(self, topic: str, origins: Origins, raw: Callable[[int], str | None]) -> None:
        self.topic, self.origins, self.raw = topic, origins, raw
        self.open: Mask = np.ones(len(origins), bool)
        self.errors: dict[int, Exception] = {}
        """By row, the refusals that are not dead letters yet."""
        self.settled: dict[int, Fact | DeadLetter] = {}
        self.lost: dict[int, Exception] = {}
        """By row, what is wrong with a cell that the row can do without."""

    @classmethod
    def unnamed(cls, rows: int) -> "Batch":
        """For looking ahead in a file, where no dead letter is written."""
        return cls("", Origins.in_file(str, np.arange(rows)), lambda _: None)

    def __len__(self) -> int:
        return len(self.open)

    def rows(self, among: Mask | bool = True) -> list[int]:
        """The numbers of the open rows."""
        return np.flatnonzero(self.open & among).tolist()

    def drop(self, rows: Mask) -> None:
        """These say nothing, and are no mistake."""
        self.open &= ~rows

    def settle(self, row: int, result: Fact | DeadLetter) -> None:
        """This is what the row comes to."""
        self.settled[row], self.open[row] = result, False

    def refuse(self, rows: Mask, reason: str | Callable[[int], str]) -> None:
        """Refuse those of the rows that are open. The reason may depend on the row's number."""
        for row in self.rows(rows):
            self._fail(row, ValueError(reason if isinstance(reason, str) else reason(row)))

    def visit(self, rows: Mask, rule: Callable[[int], object]) -> None:
        """Call a rule with the number of each open one, in order. By raising, it refuses that."""
        for row in self.rows(rows):
            try:
                rule(row)
            except _REFUSALS as error:
                self._fail(row, error)

    def read(self, parse: Callable[[T], U], cells: Labels[T], blank: U) -> Labels[U]:
        """Parse each value of the open rows once. By raising, `parse` refuses the value's rows."""
        is_wanted = np.zeros(len(cells.values), bool)
        is_wanted[cells.codes[self.open]] = True
        values: list[U] = []
        errors: dict[int, Exception] = {}
        for cell, wanted in zip(cells.values, is_wanted.tolist(), strict=True):
            try:
                values.append(parse(cell) if wanted else blank)
            except _REFUSALS as error:
                errors[len(values)] = error
                values.append(blank)
        for row in self.rows(np.isin(cells.codes, list(errors))) if errors else ():
            self._fail(row, errors[int(cells.codes[row])])
        return Labels(values, cells.codes)

    @contextmanager
    def rewording(
        self, reason: Callable[[int, Exception], str], kind: type[Exception] = ValueError
    ) -> Iterator[None]:
        """The rows that are refused within, by this kind of error, get this reason instead."""
        before = len(self.errors)
        yield
        for row, error in list(islice(self.errors.items(), before, None)):
            if isinstance(error, kind):
                self.errors[row] = ValueError(reason(row, error))

    @contextmanager
    def only(self, rows: Mask) -> Iterator[None]:
        """The rules within pass over all other rows."""
        others = self.open & ~rows
        self.drop(others)
        yield
        self.open |= others

    def about(self, field: str) -> AbstractContextManager[None]:
        """The reasons of the rows that are refused within begin with this field's name."""
        return self.rewording(lambda _, error: f"{field} {error}")

    def cells(self, owners: Ints) -> "Batch":
        """A batch with a row for each cell, where `owners` gives each cell's row in this one."""
        cells = Batch(self.topic, self.origins.take(owners), lambda n: self.raw(int(owners[n])))
        cells.open = self.open[owners]
        return cells

    def copy(self) -> "Batch":
        """The same open rows. What is refused there stays open here."""
        return self.cells(np.arange(len(self)))

    @contextmanager
    def sparing(self) -> Iterator["Batch"]:
        """A copy, in which a refusal costs the row only the cell that is being read."""
        yield (copy := self.copy())
        self.lost = copy.errors | self.lost

    def lost_cells(self) -> Results:
        """A dead letter for each row that has lost a cell, unless it was refused whole."""
        rows = (row for row in self.lost if not isinstance(self.settled.get(row), DeadLetter))
        letters = {n: self.letter(n, f"{self.lost[n]}. Only that cell is lost") for n in rows}
        return Results(dict(letters), are_cells=True)

    def piece(self, first: int, size: int) -> "Batch":
        """At most so many rows as a batch of their own, with what has been settled about them."""
        self.write_letters()
        piece = self.cells(np.arange(first, min(first + size, len(self))))
        closed = np.flatnonzero(~piece.open).tolist()
        piece.settled = {n: self.settled[first + n] for n in closed if first + n in self.settled}
        return piece

    def refuse_owners(self, cells: "Batch", owners: Ints) -> None:
        """Refuse each row for its first refused cell, and close its other cells."""
        for cell in sorted(cells.errors):
            if self.open[row := int(owners[cell])]:
                self._fail(row, cells.errors[cell])
        cells.errors.clear()
        cells.open &= self.open[owners]

    def write_letters(self, letter: Callable[[int, str], DeadLetter] | None = None) -> None:
        """Settle each refused row as a dead letter, which `letter` makes from row and reason."""
        for row, error in self.errors.items():
            self.settled[row] = (letter or self.letter)(row, str(error))
        self.errors.clear()

    def letter(self, row: int, reason: str) -> DeadLetter:
        """The usual dead letter of a row."""
        return dead_letter(self.topic, self.origins[row], reason, self.raw(row))

    def results(self, facts: FactColumns | None = None) -> Results:
        """What the batch comes to. `facts` has all its rows, of which the open ones count."""
        self.write_letters()
        rows = np.flatnonzero(self.open)
        if facts is None or not len(rows):
            return Results(self.settled)
        return Results(self.settled, facts if len(rows) == len(self) else facts.take(rows), rows)

    def _fail(self, row: int, error: Exception) -> None:
        self.errors[row], self.open[row] = error.with_traceback(None), False
