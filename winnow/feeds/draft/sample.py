"""The first rows of a file, to draft its settings from."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from winnow.feeds.draft.words import meaning
from winnow.feeds.formats.headers import Header, is_figure
from winnow.feeds.formats.tables import Table, read_table
from winnow.feeds.formats.text import in_blocks, lines_of
from winnow.feeds.mapping.layouts import TableLayout, label
from winnow.feeds.mapping.numbers import Numbers
from winnow.kinds.registry import KINDS
from winnow.schemas.errors import UserError
from winnow.timeline.arrays import Floats

_CELLS = 1_000_000
_JSON_LINES = 20_000


class Sample:
    """A file's columns by their index, with what each header suggests."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json")
            table = _flattened(path) if is_json else read_table(path)
            head = list(islice(table.rows(), _CELLS // max(len(table.header), 1)))
        except OSError as error:
            raise UserError(f"Cannot read {path}: {error.strerror}.") from None
        except ValueError as error:
            raise UserError(f"{path.name}: {error}") from None
        self.table = replace(table, source=lambda: in_blocks(head))
        self.layout = TableLayout(self.table)
        self.header, self.rows = table.header, list(self.layout.rows())
        self.meanings = [meaning(name) for name in self.header]
        if not self.rows:
            raise UserError(f"{path.name} has no rows to draft from. It needs a header and rows.")

    def meaning(self, *wanted: str) -> list[int]:
        """The columns whose header suggests one of these."""
        return [place for place, found in enumerate(self.meanings) if found in wanted]

    def name(self, place: int) -> str | int:
        """What the settings call a column: its header, or its number where that is not enough."""
        name = self.header[place]
        return name if name and self.table.head.matches(name) == [place] else place + 1

    def kind_in_name(self) -> str | None:
        """The kind of series that the file's own name suggests."""
        suggested = meaning(self.path.stem)
        return suggested if suggested in KINDS else None

    def naming(self, field: str) -> int | None:
        """The column that tells one series, or one part, from another."""
        for place in self.meaning(field):
            names = set(self.cells(place))
            stated = self.header[place] in ("series", "source")
            if names and (stated or 1 < len(names) <= len(self.rows) // 2):
                return place
        return None

    def count_of(self, parts: int, by: int | None, series: str) -> int:
        """How many parts a series has."""
        rows = (row for row in self.rows if by is None or label(row[by]) == series)
        return len({label(row[parts]) for row in rows} - {""}) or 1

    def cells(self, place: int) -> list[str]:
        """A column's cells that are not empty."""
        return [text for row in self.rows if (text := label(row[place]))]

    def numbers(self, place: int, where: tuple[int, str] | None = None) -> Floats:
        """A column's numbers, perhaps only from the rows that have some text in another."""
        cells = [row[place] for row in self.rows if not where or label(row[where[0]]) == where[1]]
        reader, values = Numbers(None, self.table.delimiter, cells.__iter__), []
        for cell in cells:
            with suppress(ValueError):
                values.append(reader.read(cell))
        numbers = np.array(values, float)
        return numbers[np.isfinite(numbers)]


def _flattened(path: Path) -> Table:
    """JSON Lines as a table, whose columns are named as a mapping names nested fields."""
    with path.open("rb") as file:
        encoding = json.detect_encoding(file.read(4))
    items = []
    for _, line in islice(lines_of(path, encoding, "replace"), _JSON_LINES):
        with suppress(ValueError, RecursionError):
            parsed = json.loads(line)
            for item in parsed if isinstance(parsed, list) else [parsed]:
                items += [dict(_fields(item))] if isinstance(item, dict) else []
    names = list(dict.fromkeys(name for item in items for name in item))
    rows = [(n, [item.get(name, "") for name in names]) for n, item in enumerate(items, 1)]
    figures = [c for c in range(len(names)) if any(is_figure(row[c]) for _, row in rows)]
    return Table(
        Header(names, [[name] for name in names], 0, figures), lambda: in_blocks(rows), len(names)
    )


def _fields(item: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in item.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")
        elif value is not None:
            yield prefix + key, str(value)
