"""Write tables as CSV or a workbook, so that a spreadsheet never runs a user's text."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from winnow.schemas.errors import UserError

Cell = str | float | None
Rows = Sequence[Sequence[Cell]]
"""A header, and the rows under it."""

_ROWS_IN_A_SHEET = 1 << 20
_FORMULA_SIGNS = ("=", "+", "-", "@")


def write_csv(path: Path, rows: Rows) -> None:
    """With a byte order mark, without which Excel misreads names that are not ASCII."""
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(map(as_text, row) for row in rows)


def as_text(cell: Cell) -> Cell:
    """With a quote before any text that a spreadsheet would take for a formula."""
    return f"'{cell}" if _like_a_formula(cell) else cell


def write_workbook(path: Path, sheets: Mapping[str, Rows]) -> None:
    """One sheet for each table."""
    for name, rows in sheets.items():
        if len(rows) > _ROWS_IN_A_SHEET:
            raise UserError(
                f"{path}: {len(rows):,} rows of {name} do not fit in a sheet. "
                "Choose fewer with --series or --day, or write a .csv."
            )
    with path.open("wb") as file:
        book = Workbook(write_only=True)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            sheet.freeze_panes = "A2"
            for row in rows:
                sheet.append([_text(sheet, c) if isinstance(c, str) else c for c in row])
        book.save(file)


def _like_a_formula(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_SIGNS)


def _text(sheet: object, text: str) -> object:
    cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", text))
    cell.data_type = "s"
    if _like_a_formula(text):
        # Or Excel would make it a formula as soon as the cell is edited.
        cell.quotePrefix = True
    return cell
