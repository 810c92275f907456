"""The first and last rows of a table, to draft its settings from."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice, pairwise
from operator import itemgetter
from pathlib import Path

import numpy as np

from winnow.feeds.batch import Batch
from winnow.feeds.draft.known import Format, columns_like, format_of
from winnow.feeds.draft.words import says
from winnow.feeds.formats.documents import JSON, document_table, records_table
from winnow.feeds.formats.headers import folded
from winnow.feeds.formats.periods import by_period
from winnow.feeds.formats.tables import Table, tables_in
from winnow.feeds.formats.text import in_blocks
from winnow.feeds.labels import Labels
from winnow.feeds.mapping.layouts import TableLayout, label
from winnow.feeds.mapping.numbers import Numbers
from winnow.schemas.errors import UserError
from winnow.timeline.arrays import Floats

_CELLS_AT_EACH_END = 300_000
Key = tuple[str, ...]
"""What a row has in the columns that tell series apart."""


def samples_of(path: Path, formats: Sequence[Format]) -> list["Sample"]:
    """One for each of the file's tables that has rows. Raises UserError if there is none."""
    with _reading(path):
        if path.suffix.lower() in JSON:
            tables = [document_table(path, None, ()) or records_table(path)]
        else:
            tables = list(tables_in(path))
        samples = [Sample(path, table, formats, len(tables) > 1) for table in tables]
    if not (samples := [sample for sample in samples if sample.rows]):
        raise UserError(f"{path.name} is empty, or only a header. It needs a header and rows.")
    return samples


class Sample:
    """A table's columns by their place, from 0."""

    def __init__(self, path: Path, table: Table, formats: Sequence[Format], of_many: bool) -> None:
        self.path, self.format = path, format_of(table.head, formats)
        self.sheet = table.sheet if of_many else ""
        turned = by_period(table, "start", "value")
        self.is_by_period, self._whole = turned is not None, turned or table
        every, count = self._whole.rows(), _CELLS_AT_EACH_END // max(len(self.header), 1)
        self._ends = [*islice(every, count), *deque(every, count)]
        self._is_all = len(self._ends) < 2 * count
        self.table = replace(self._whole, source=lambda: in_blocks(self._ends))
        self.layout = TableLayout(self.table)
        self.rows = list(self.layout.rows())
        self._numbers: dict[int, Floats] = {}

    def add_rows_as_early(self, places: Sequence[int]) -> bool:
        """Take in the rows between that are timed like the first ones. Gives whether it found any.

        A table that is sorted by turbine or node shows only then that its intervals repeat.
        """
        if self._is_all:
            return False
        time_of, half = itemgetter(*places), len(self._ends) // 2
        early = set(map(time_of, self.rows[: half // 10 + 1]))
        after, before = self._ends[half - 1][0], self._ends[half][0]
        between = (row for row in self._whole.rows() if after < row[0] < before)
        found = (row for row in between if len(row[1]) > max(places) and time_of(row[1]) in early)
        self._ends[half:half] = (added := list(islice(found, half)))
        self.rows, self._numbers = list(self.layout.rows()), {}
        return bool(added)

    @property
    def header(self) -> list[str]:
        """The name of each column."""
        return self._whole.header

    @cached_property
    def titles(self) -> list[str]:
        """Each column's name, with what stands below it in the header, such as its unit."""
        titles = []
        for name, labels in zip(self.header, self.table.head.labels, strict=True):
            first = labels.index(name) if name in labels else 0
            titles.append(" ".join(labels[first:]))
        return titles

    @cached_property
    def stated(self) -> dict[str, str]:
        """What stands above the header, as "Time zone: UTC" or as a small table, by folded name."""
        rows = self.table.head.preamble
        pairs = [re.split("[:：=]", " ".join(row), maxsplit=1) for row in rows]
        pairs += [row[:2] for row in rows]
        for names, values in pairwise(rows):
            pairs += (
                map(list, zip(names, values, strict=True)) if all(names[:3]) and names[2:] else ()
            )
        return {folded(pair[0]).strip("#"): pair[1].strip() for pair in pairs if pair[1:]}

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark, where some columns have it and others have only thousands marks."""
        cells = set(
            chain.from_iterable(self.rows[:: 1 + len(self.rows) * len(self.header) // 30_000])
        )
        for mark, other in (",.", ".,"):
            patterns = rf"-?\d+[{mark}](\d\d?|\d{{4,}})", rf"-?[1-9]\d{{0,2}}([{other}]\d{{3}})+"
            against = rf"-?\d+[{other}](\d\d?|\d{{4,}})"
            shown = [any(map(re.compile(one).fullmatch, cells)) for one in (*patterns, against)]
            if shown == [True, True, False]:
                return mark
        return self.format.file.get("decimal")

    def saying(self, *topics: str) -> list[int]:
        """The columns whose header has the words of any of these topics."""
        return [place for place, name in enumerate(self.header) if says(name, *topics)]

    def like(self, patterns: Sequence[str]) -> list[int]:
        """The columns that a known format's patterns mean."""
        return columns_like(self.table.head, patterns)

    def name(self, place: int) -> str | int:
        """What the settings call a column: its header, or its number where that is not enough."""
        name = self.header[place]
        return name if name and self.table.head.matches(name) == [place] else place + 1

    def cells(self, place: int) -> list[str]:
        """A column's cells that are not empty."""
        return [text for row in self.rows if (text := label(row[place]))]

    def numbers(self, place: int) -> Floats:
        """Each row's number in a column, or NaN."""
        if place not in self._numbers:
            self._numbers[place] = self._parsed([row[place] for row in self.rows])
        return self._numbers[place]

    def number(self, cell: str) -> float:
        """The number in one cell, or NaN."""
        return float(self._parsed([cell])[0])

    def share_filled(self, place: int) -> float:
        """How many of the rows have a number there."""
        return float(np.isfinite(self.numbers(place)).mean())

    def grouped(self, keys: Sequence[int], place: int) -> dict[Key, Floats]:
        """A column's numbers in the whole table, by the key of their rows."""
        groups: dict[Key, list[str]] = defaultdict(list)
        rows = self.rows if self._is_all else TableLayout(self._whole).rows()
        with _reading(self.path):
            for *key, cell in map(itemgetter(*keys, place, place), rows):
                groups[tuple(key[:-1])].append(cell)
        numbers = self._parsed(list(chain.from_iterable(groups.values())))
        parts = np.split(numbers, np.cumsum([len(cells) for cells in groups.values()]))
        found: dict[Key, Floats] = {}
        for key, part in zip(groups, parts, strict=False):
            key = tuple(map(label, key))
            found[key] = np.append(found.get(key, []), part[np.isfinite(part)])
        return found

    def _parsed(self, cells: list[str]) -> Floats:
        reader, distinct = (
            Numbers(self.decimal, self.table.delimiter, cells.__iter__),
            Labels.of(cells),
        )
        read = reader.read_all(Batch.unnamed(len(distinct.values)), distinct.values)
        numbers = np.array(read, float)[distinct.codes]
        return np.where(np.isfinite(numbers), numbers, np.nan)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise UserError(f"{path.name}: {error}") from None
