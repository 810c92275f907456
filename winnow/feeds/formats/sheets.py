"""The rows of a workbook or a Parquet file, with each cell as text."""

from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Any

from winnow.feeds.formats.text import Row
from winnow.schemas.errors import UserError

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def workbook_sheets(path: Path, sheet: str | int | None) -> Iterator[list[Row]]:
    """The sheet with this name or number. Without one, each in turn."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with CalamineWorkbook.from_path(path) as book:
            names = book.sheet_names
            chosen = [name for n, name in enumerate(names, 1) if sheet in (None, n, name)]
            if not chosen:
                raise UserError(f"{path.name} has no sheet {sheet!r}. It has {', '.join(names)}.")
            for name in chosen:
                rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                yield [(number, list(map(_text, row))) for number, row in enumerate(rows, 1)]
    except CalamineError as error:
        raise UserError(f"{path.name} is not a workbook ({error}). Save it again.") from None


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
                cells = zip(*(map(_text, column.to_pylist()) for column in columns), strict=True)
                yield from enumerate(map(list, cells), number)
                number += len(batch)
    except (pa.ArrowException, OSError, OverflowError) as error:
        raise UserError(f"{path.name} is not a Parquet file ({error}). Write it again.") from None


def _flat(table: Any) -> Any:
    while (flatter := table.flatten()).column_names != table.column_names:
        table = flatter
    return table


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return "" if cell != cell else repr(cell).removesuffix(".0")
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return "" if cell is None else str(cell)
