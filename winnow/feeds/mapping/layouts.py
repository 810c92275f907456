"""Where a mapping finds its columns: in a table's rows, or in JSON objects."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain
from operator import itemgetter
from typing import Any, Protocol

from winnow.feeds.formats.headers import folded
from winnow.feeds.formats.tables import Table
from winnow.feeds.labels import Labels
from winnow.schemas.table import did_you_mean

Getter = Callable[[Any], Any]


class Layout(Protocol):
    """The shape of a feed's rows."""

    delimiter: str
    table: Table | None

    def find(self, column: str | int) -> Getter:
        """What takes this column's cell from a row. Raises ValueError if there is none."""

    def title(self, column: str | int) -> str:
        """A column's name, also where it is given by its number."""

    def has(self, column: str) -> bool:
        """Whether rows may have this column."""

    def rows(self) -> Iterable[Any]:
        """All rows, for what only a whole column can settle. A stream has none."""

    def labels(self, cells: Sequence[Any]) -> Labels[Any]:
        """These cells of a column, with equal ones as one where they are sure to mean the same."""


class TableLayout:
    """Rows that are lists of text."""

    def __init__(self, table: Table) -> None:
        self.table: Table | None = table
        self._table, self.delimiter = table, table.delimiter

    def find(self, column: str | int) -> Getter:
        return itemgetter(self.place(column))

    def place(self, column: str | int) -> int:
        """A column's index."""
        names, found = self._table.header, self._table.head.matches(column)
        if len(found) == 1:
            return found[0]
        if found:
            choices = ", ".join(f"{n + 1} ({names[n]})" for n in found[:8])
            raise ValueError(f"several columns are called {column!r}. Use a number: {choices}")
        listed = ", ".join(names[:30])[:600]
        hint = did_you_mean(str(column), names) or " Name the right one under `columns`."
        if self._table.encoding and not listed.isascii():
            hint += f" If these look garbled as {self._table.encoding}, set `encoding`."
        raise ValueError(f"there is no column {column!r} among {listed}.{hint}")

    def title(self, column: str | int) -> str:
        return self._table.header[self.place(column)]

    def has(self, column: str) -> bool:
        return bool(self._table.head.matches(column))

    def rows(self) -> Iterator[list[str]]:
        width = len(self._table.header)
        rows = chain.from_iterable(rows for _, rows in self._table.blocks())
        return (row if len(row) >= width else row + [""] * (width - len(row)) for row in rows)

    def labels(self, cells: Sequence[Any]) -> Labels[Any]:
        return Labels.of(cells)


class ObjectLayout:
    """Rows that are JSON objects. `turbine.id` and `phases.0` reach into them."""

    delimiter = ""
    table: Table | None = None

    def __init__(self, rows: Callable[[], Iterable[Any]] = tuple) -> None:
        self._rows = rows

    def find(self, column: str | int) -> Getter:
        return partial(_nested, str(column), str(column).split("."))

    def title(self, column: str | int) -> str:
        return str(column)

    def has(self, column: str) -> bool:
        return True

    def rows(self) -> Iterable[Any]:
        return self._rows()

    def labels(self, cells: Sequence[Any]) -> Labels[Any]:
        # Python takes 1, 1.0 and true for equal, and cannot hash a list.
        return Labels.of(cells) if set(map(type, cells)) == {str} else Labels.apart(cells)


def _nested(name: str, path: list[str], item: Any) -> Any:
    if not isinstance(item, dict):
        return None
    if name in item:
        return item[name]
    for key in path:
        if isinstance(item, dict):
            item = item.get(key)
        elif isinstance(item, list) and key.isdecimal() and int(key) < len(item):
            item = item[int(key)]
        else:
            return None
    return item


def label(cell: Any) -> str:
    """A cell that names a series, a part or a source. A spreadsheet may write 7 as 7.0."""
    if type(cell) is not str and isinstance(cell, dict | list):
        raise ValueError(f"a name should be text, not {repr(cell)[:60]}")
    text = "" if cell is None else str(cell).strip()
    return text[:-2] if text.endswith(".0") and text[:-2].isdigit() else text


def among(choices: Iterable[str]) -> Callable[[Any], bool]:
    """What tells whether a cell is one of the choices."""
    wanted = set(map(folded, choices))
    chosen = lru_cache(maxsize=1 << 10)(lambda text: folded(text) in wanted)
    return lambda cell: chosen(label(cell)[:200])
