"""A CSV file, a workbook or a Parquet file as a header and rows of text."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import dropwhile, islice
from pathlib import Path

from winnow.feeds.formats.headers import Header, find_header, is_figure
from winnow.feeds.formats.sheets import WORKBOOKS, parquet_rows, workbook_sheets
from winnow.feeds.formats.text import Row, delimited_rows, delimiter_of, encoding_of
from winnow.feeds.limits import FILE_BYTES, WORKBOOK_BYTES
from winnow.schemas.errors import UserError

_HEAD_ROWS = 200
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
    source: Callable[[], Iterator[Row]]
    width: int
    """How many cells most rows have."""
    delimiter: str = ""
    encoding: str = ""

    @property
    def header(self) -> list[str]:
        """The name of each column."""
        return self.head.names

    def rows(self) -> Iterator[Row]:
        """Each row of data with its line's number, without empty rows and the footer."""
        lead, last_line = next(iter(self.head.figures), 0), self.head.last_line
        beside = 0 if lead else 1
        doubtful: list[Row] = []
        for row in dropwhile(lambda row: row[0] <= last_line, self.source()):
            cells = row[1]
            if not (len(cells) > (lead or 1) and cells[lead][:1].isdigit() and cells[beside]):
                filled = [cell.strip() for cell in cells if cell.strip()]
                if not filled or filled == [name for name in self.header if name]:
                    continue
                if len(doubtful) < _FOOTER_ROWS and _like_a_footer(filled):
                    doubtful.append(row)
                    continue
            if doubtful:
                yield from doubtful
                doubtful = []
            yield row


def read_table(
    path: Path,
    sheet: str | int | None = None,
    encoding: str | None = None,
    wanted: Sequence[str | int] = (),
) -> Table:
    """The table in a file. Without `sheet`, a workbook's first with data and a `wanted` column."""
    check_size(path)
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        names, *rows = (cells for _, cells in islice(parquet_rows(path), _HEAD_ROWS))
        figures = [c for c in range(len(names)) if any(is_figure(row[c]) for row in rows)]
        header = Header(names, [[name] for name in names], 0, figures)
        return Table(header, partial(parquet_rows, path), len(names))
    found = None
    if suffix in WORKBOOKS:
        for cells in workbook_sheets(path, sheet):
            table = _table(path, cells.__iter__)
            if table and table.head.figures and any(map(table.head.matches, wanted or [1])):
                return table
            found = found or table
    else:
        encoding = encoding or encoding_of(path)
        delimiter = delimiter_of(path, encoding)
        source = partial(delimited_rows, path, encoding, delimiter)
        found = _table(path, source, delimiter, encoding)
    if found is None:
        raise UserError(f"{path.name} is empty. It needs a header and rows.")
    return found


def check_size(path: Path) -> None:
    """Refuse a file past the limit before any of it is read."""
    size = path.stat().st_size
    limit = WORKBOOK_BYTES if path.suffix.lower() in WORKBOOKS else FILE_BYTES
    if size > limit:
        raise UserError(
            f"{path.name} has {size >> 20:,} MiB, over the limit of {limit >> 20:,} MiB. "
            "Split it, and name the pieces with a glob."
        )


def _table(
    path: Path, source: Callable[[], Iterator[Row]], delimiter: str = "", encoding: str = ""
) -> Table | None:
    head = list(islice((row for row in source() if any(map(str.strip, row[1]))), _HEAD_ROWS))
    if not head:
        return None
    for line, cells in head:
        if len(cells) > _MOST_COLUMNS:
            raise UserError(
                f"{path.name}, line {line}: over the limit of {_MOST_COLUMNS:,} columns."
            )
    header = find_header(head)
    widths = Counter(len(cells) for line, cells in head if line >= header.last_line)
    return Table(header, source, widths.most_common(1)[0][0], delimiter, encoding)


def _like_a_footer(filled: list[str]) -> bool:
    if len(filled[0]) > 100_000:
        return False
    return _SUMMARY.match(filled[0]) is not None or not any(map(is_figure, filled))
