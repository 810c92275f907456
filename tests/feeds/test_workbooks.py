from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd
import pytest
import xlwt
from openpyxl import Workbook

from winnow.feeds.formats import sheets
from winnow.schemas.errors import UserError

ROWS = [("start", "power_mw")]
ROWS += [(t, n + 0.5) for n, t in enumerate(pd.date_range("2024-06-01", periods=3, freq="15min"))]
EXPECTED = [("2024-06-01T00:00", 0.5), ("2024-06-01T00:15", 1.5), ("2024-06-01T00:30", 2.5)]


def saved(path, stray=None):
    book = Workbook()
    for row in ROWS:
        book.active.append(row)
    if stray:
        book.active[stray] = 7
    book.save(path)
    return path


def test_an_xls_file_with_a_sheet_of_notes_first(points, tmp_path):
    book = xlwt.Workbook()
    book.add_sheet("Notes").write(0, 0, "Invented values")
    sheet, as_time = book.add_sheet("Data"), xlwt.easyxf(num_format_str="yyyy-mm-dd hh:mm")
    for number, (time, power) in enumerate(ROWS):
        sheet.write(number, 1, time, as_time)
        sheet.write(number, 2, power)
    sheet.write(65_535, 2, "x")
    book.save(tmp_path / "a.xls")
    assert points(None, "load", "a.xls", series="town") == EXPECTED


@pytest.mark.parametrize("stray", ["B1048576", "XFD1048576"])
def test_a_stray_cell_in_the_last_row_gets_no_memory_for_the_space_before_it(
    points, tmp_path, monkeypatch, stray
):
    monkeypatch.delattr(sheets, "_loaded")
    saved(tmp_path / "a.xlsx", stray)
    assert points(None, "load", "a.xlsx", series="town") == EXPECTED


def test_a_small_workbook_that_unpacks_to_too_much_is_refused_unread(points, tmp_path):
    with (
        ZipFile(saved(tmp_path / "a.xlsx"), "a", ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("xl/worksheets/sheet2.xml", "w") as sheet,
    ):
        for _ in range(130):
            sheet.write(b" " * (1 << 20))
    with pytest.raises(UserError, match="unpacks to 130 MiB, over the limit of 128 MiB"):
        points(None, "load", "a.xlsx", series="town")
