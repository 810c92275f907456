"""The rows of a workbook or a Parquet file, with each cell as text."""

import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from datetime import datetime, time, timedelta
from functools import reduce
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError
from zipfile import BadZipFile, ZipFile, is_zipfile

from winnow.feeds.formats.text import Row
from winnow.feeds.limits import FILE_BYTES, MOST_UNPACKED, WORKBOOK_BYTES
from winnow.schemas.errors import UserError

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
_ROWS_FROM_A_STRAY = 1000
"""A lone cell this far below all others is a slip of the hand."""


def workbook_sheets(path: Path, sheet: str | int | None) -> Iterator[tuple[str, list[Row]]]:
    """The sheet with this name or number, or else each in turn: its name, and its filled rows."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        is_sparse = _check_archive(path)
        with CalamineWorkbook.from_path(path) as book:
            for name in chosen_sheets(path, book.sheet_names, sheet):
                rows = _streamed(path, name) if is_sparse else _loaded(book, name)
                yield name, list(_filled(rows))
    except (CalamineError, BadZipFile, zlib.error, ParseError) as error:
        raise UserError(f"{path.name} is not a workbook ({error}). Save it again.") from None


def chosen_sheets(path: Path, names: list[str], sheet: str | int | None) -> list[str]:
    """The names that `sheet` means, which is all of them for None. Raises UserError for none."""
    if chosen := [name for n, name in enumerate(names, 1) if sheet in (None, n, name)]:
        return chosen
    raise UserError(f"{path.name} has no sheet {sheet!r}. It has {', '.join(names)}.")


def _check_archive(path: Path) -> bool:
    """Refuse one that unpacks to too much. Gives whether a sheet is mostly empty space."""
    if not is_zipfile(path):
        return False
    with ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limit = min(FILE_BYTES, max(WORKBOOK_BYTES, MOST_UNPACKED * path.stat().st_size))
        if size > limit:
            raise UserError(
                f"{path.name} unpacks to {size >> 20:,} MiB, over the limit of {limit >> 20:,} MiB."
                " Save its data as CSV."
            )
        for member in archive.infolist():
            if re.fullmatch(r"xl/worksheets/[^/]*\.xml", member.filename):
                with archive.open(member) as xml:
                    if _cells_spanned(xml.read(4096)) > max(member.file_size // 4, 1 << 20):
                        return True
    return False


def _cells_spanned(head: bytes) -> int:
    """Up to a sheet's last row and column, as the start of its XML states them."""
    if not (match := re.search(rb'dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,7})"', head)):
        return 0
    return reduce(lambda n, letter: 26 * n + letter - 64, match[1], 0) * int(match[2])


def _loaded(book: Any, name: str) -> Iterable[Sequence[Any]]:
    """Quickly, but with memory for every cell up to the last row and column."""
    return book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)


def _streamed(path: Path, name: str) -> Iterator[Sequence[Any]]:
    """Ten times as slowly for each filled cell, but empty ones cost nothing."""
    from openpyxl import load_workbook

    with closing(load_workbook(path, read_only=True, data_only=True)) as book:
        (sheet := book[name]).reset_dimensions()
        for row in sheet.iter_rows(values_only=True):
            yield [_as_loaded(cell) for cell in row]


def _as_loaded(cell: Any) -> Any:
    is_midnight = isinstance(cell, datetime) and cell.time() == time.min
    is_error = isinstance(cell, str) and cell in _ERRORS
    return cell.date() if is_midnight else None if is_error else cell


def _filled(rows: Iterable[Sequence[Any]]) -> Iterator[Row]:
    """Numbered, as text, and without empty rows and stray cells."""
    last = width = 0
    for number, row in enumerate(rows, 1):
        filled = len(row) - row.count("") - row.count(None)
        if filled > 1 or (filled and number - last < _ROWS_FROM_A_STRAY):
            last, width = number, max(width, len(row))
            yield number, [*map(cell_text, row), *[""] * (width - len(row))]


def parquet_rows(path: Path) -> Iterator[Row]:
    """The names as row 0, and then the data. A nested field is named `outer.inner`."""
    import pyarrow as pa
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path) as file:
            yield 0, _flat(file.schema_arrow.empty_table()).column_names
            number = 1
            for batch in file.iter_batches(20_000):
                columns = _flat(pa.Table.from_batches([batch])).columns
                cells = zip(
                    *(map(cell_text, column.to_pylist()) for column in columns), strict=True
                )
                yield from enumerate(map(list, cells), number)
                number += len(batch)
    except (pa.ArrowException, OSError, OverflowError) as error:
        raise UserError(f"{path.name} is not a Parquet file ({error}). Write it again.") from None


def _flat(table: Any) -> Any:
    while (flatter := table.flatten()).column_names != table.column_names:
        table = flatter
    return table


def cell_text(cell: Any) -> str:
    """A typed cell as a CSV file would have it."""
    if isinstance(cell, float):
        return "" if cell != cell else repr(cell).removesuffix(".0")
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return "" if cell is None else str(cell)
