"""Each case, saved another way, is drafted to the same messages."""

import csv
import io
import re

import pytest
from openpyxl import Workbook

from tests.feeds.draft.drafting import CASES, drafted, files_of
from tests.feeds.draft.test_cases import READINGS

NAMES = sorted(
    folder.name
    for folder in CASES.iterdir()
    if all(p.suffix == ".csv" for p in files_of(folder.name))
)


def as_text(rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return text.getvalue()


def each_cell(rows, pattern, new):
    return [[re.sub(pattern, new, cell) for cell in row] for row in rows]


def shouting(rows):
    """The first row, which in most is the header."""
    return [[cell.upper() for cell in rows[0]], *rows[1:]]


WAYS = {
    "semicolons and decimal commas": lambda rows: as_text(
        each_cell(rows, r"^(-?\d+)\.(\d+)$", r"\1,\2"), ";"
    ).encode("utf-8-sig"),
    "unicode text": lambda rows: as_text(rows, "\t").encode("utf-16"),
    "capitals": lambda rows: as_text(shouting(rows)).encode(),
    "dates with dots": lambda rows: as_text(
        each_cell(rows, r"^(\d{4})-(\d\d)-(1[3-9])\b", r"\3.\2.\1")
    ).encode(),
    "empty rows": lambda rows: as_text([*rows[:-2], [], [""] * 3, *rows[-2:], []]).encode(),
    "a title": lambda rows: as_text([["Monthly export"], [], *rows]).encode(),
}


def rows_of(path):
    text = path.read_text(encoding="utf-8")
    rows = list(csv.reader(io.StringIO(text), delimiter=";" if ";" in text else ","))
    return each_cell(rows, r"^(\d+),(\d+)$", r"\1.\2")


def same(read):
    """The messages, apart from names that come from headers."""
    return [
        {
            k: [*v.values()] if k == "values" else v
            for k, v in one.items()
            if k not in ("source", "part")
        }
        for one in read.messages
    ]


@pytest.mark.parametrize("way", [*WAYS, "a workbook"])
def test_a_file_saved_another_way(tmp_path, way):
    for name in NAMES:
        zone, paths = READINGS.get(name, ["UTC"])[0], []
        for path in files_of(name)[: 1 if name == "init-yearly" else None]:
            if way in WAYS:
                (saved := tmp_path / path.name).write_bytes(WAYS[way](rows_of(path)))
            else:
                book, saved = Workbook(), tmp_path / f"{path.stem}.xlsx"
                for row in rows_of(path):
                    book.active.append(row)
                book.save(saved)
            paths.append(saved)
        clean = drafted(tmp_path, files_of(name)[: len(paths)], zone)
        assert same(drafted(tmp_path, paths, zone)) == same(clean), name
