"""A CSV file, a workbook or a Parquet file as a header and rows of text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from winnow.feeds.formats.headers import Header, find_header, is_figure, period_columns
from winnow.feeds.formats.reports import Source, report_tables
from winnow.feeds.formats.sheets import WORKBOOKS, chosen_sheets, parquet_rows, workbook_sheets
from winnow.feeds.formats.text import (
    Block,
    Row,
    delimited_blocks,
    delimiter_of,
    encoding_of,
    in_blocks,
)
from winnow.feeds.limits import FILE_BYTES, WORKBOOK_BYTES
from winnow.schemas.errors import UserError

_HEAD_ROWS = 200
_CELLS_AT_ONCE = 1 << 18
_FOOTER_ROWS = 50
_MOST_COLUMNS = 16_384
_SUMMARY = re.compile(
    r"(grand |sub)?(totals?|sum|summe|gesamt|mean|average|avg|min|max|count|source|notes?)\b"
    r"|合计|总计|小计|平均|合計|注|备注|.*[:：]$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Table:
    """`delimiter` and `encoding` are empty unless the file is text."""

    head: Header
    source: Source
    width: int
    """How many cells most rows have."""
    delimiter: str = ""
    encoding: str = ""
    sheet: str = ""
    """Its name, in a file that may have several."""

    @property
    def header(self) -> list[str]:
        """The name of each column."""
        return self.head.names

    def blocks(self) -> Iterator[Block]:
        """The rows of data with their lines' numbers, without empty rows and the footer."""
        lead, last_line = next(iter(self.head.figures), 0), self.head.last_line
        beside, least = 0 if lead else 1, lead or 1
        doubtful: list[Row] = []
        after_gap = False
        for numbers, rows in self._bounded():
            is_data = [len(row) > least and row[lead][:1].isdigit() and row[beside] for row in rows]
            if all(is_data) and numbers[0] > last_line and not doubtful:
                yield numbers, rows
                continue
            kept: list[Row] = []
            for number, cells, is_sure in zip(numbers, rows, is_data, strict=True):
                if number <= last_line:
                    continue
                if not is_sure:
                    filled = [cell.strip() for cell in cells if cell.strip()]
                    if after_gap and self._begins_another(filled):
                        kept.append((number, cells))  # To be refused, so that `check` shows it.
                        yield [number for number, _ in kept], [cells for _, cells in kept]
                        return
                    after_gap = not filled
                    if not filled or filled == [name for name in self.header if name]:
                        continue
                    if len(doubtful) < _FOOTER_ROWS and _like_a_footer(filled):
                        doubtful.append((number, cells))
                        continue
                after_gap = False
                kept += [*doubtful, (number, cells)]
                doubtful = []
            yield [number for number, _ in kept], [cells for _, cells in kept]

    def _begins_another(self, filled: list[str]) -> bool:
        """Whether a row is the header of a further table, in a file that began with another."""
        has_several = any(sum(map(bool, row)) > 3 for row in self.head.preamble)
        is_header = has_several and len(filled) > 1 and not any(map(is_figure, filled))
        return is_header and filled[0] == self.header[0] and not {*filled[1:]} & {*self.header}

    def _bounded(self) -> Iterator[Block]:
        """Short rows are filled out to the header's width, so a wide table needs small blocks."""
        size = max(1, _CELLS_AT_ONCE // max(len(self.header), 1))
        for numbers, rows in self.source():
            for first in range(0, len(rows), size):
                yield numbers[first : first + size], rows[first : first + size]

    def rows(self) -> Iterator[Row]:
        """The same, one at a time."""
        return _rows(self.blocks())


def read_table(
    path: Path,
    sheet: str | int | None = None,
    encoding: str | None = None,
    wanted: Sequence[str | int] = (),
) -> Table:
    """The table in a file. Without `sheet`, the first with data and a `wanted` column."""
    first = None
    for table in tables_in(path, sheet, encoding):
        has_wanted = any(map(table.head.matches, wanted or [1])) or period_columns(table.header)
        if table.head.figures and has_wanted:
            return table
        first = first or table
    if first is None:
        raise UserError(f"{path.name} is empty. It needs a header and rows.")
    return first


def tables_in(
    path: Path, sheet: str | int | None = None, encoding: str | None = None
) -> Iterator[Table]:
    """Each that is not empty. A workbook or a report may have several, unless `sheet` names one."""
    check_size(path)
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        names, *rows = (cells for _, cells in islice(parquet_rows(path), _HEAD_ROWS))
        figures = [c for c in range(len(names)) if any(is_figure(row[c]) for row in rows)]
        header = Header(names, [[name] for name in names], 0, figures)
        yield Table(header, lambda: in_blocks(parquet_rows(path)), len(names))
    elif suffix in WORKBOOKS:
        for name, cells in workbook_sheets(path, sheet):
            source: Source = partial(in_blocks, cells)
            yield from _table(path, name, next(iter(report_tables(source).values()), source))
    else:
        encoding = encoding or encoding_of(path)
        delimiter = delimiter_of(path, encoding)
        source = partial(delimited_blocks, path, encoding, delimiter)
        sources = report_tables(source)
        for name in chosen_sheets(path, list(sources), sheet) if sources else [""]:
            yield from _table(path, name, sources.get(name, source), delimiter, encoding)


def check_size(path: Path) -> None:
    """Refuse a file past the limit before any of it is read."""
    size = path.stat().st_size
    limit = WORKBOOK_BYTES if path.suffix.lower() in WORKBOOKS else FILE_BYTES
    if size > limit:
        raise UserError(
            f"{path.name} has {size >> 20:,} MiB, over the limit of {limit >> 20:,} MiB. "
            "Split it, and name the pieces with a glob."
        )


def _rows(blocks: Iterator[Block]) -> Iterator[Row]:
    for numbers, rows in blocks:
        yield from zip(numbers, rows, strict=True)


def _table(
    path: Path, sheet: str, source: Source, delimiter: str = "", encoding: str = ""
) -> Iterator[Table]:
    head = list(islice((row for row in _rows(source()) if any(map(str.strip, row[1]))), _HEAD_ROWS))
    if not head:
        return
    for line, cells in head:
        if len(cells) > _MOST_COLUMNS:
            raise UserError(
                f"{path.name}, line {line}: over the limit of {_MOST_COLUMNS:,} columns."
            )
    header = find_header(head)
    widths = Counter(len(cells) for line, cells in head if line >= header.last_line)
    yield Table(header, source, widths.most_common(1)[0][0], delimiter, encoding, sheet)


def _like_a_footer(filled: list[str]) -> bool:
    if len(filled[0]) > 100_000:
        return False
    return _SUMMARY.match(filled[0]) is not None or not any(map(is_figure, filled))
