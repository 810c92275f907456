"""The lines of a text file, and the cells of a delimited one."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from pathlib import Path

from winnow.feeds.limits import LINE_CHARACTERS
from winnow.schemas.errors import UserError

Row = tuple[int, list[str]]
Block = tuple[Sequence[int], Sequence[list[str]]]
"""Some rows' numbers, and their cells."""

_ENCODINGS = [
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "gb18030",
    "cp932",
    "cp1252",
]
_SAMPLE_BYTES = 1 << 20
_BLOCK_CHARACTERS = 1 << 17
_BLOCK_CELLS = 1 << 15
_LINES_IN_A_CELL = 20


def encoding_of(path: Path) -> str:
    """The likeliest of the encodings that spreadsheets save in."""
    from chardet import detect

    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    encoding = detect(sample, max_bytes=_SAMPLE_BYTES, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise UserError(f'{path.name} does not read as text. Set its encoding, such as "gbk".')
    return encoding


def blocks_of(
    path: Path, encoding: str, errors: str = "replace"
) -> Iterator[tuple[int, list[str]]]:
    """Some lines at a time, after the first's number. One past the limit is cut just after it."""
    number = 1
    with path.open(encoding=encoding, errors=errors) as file:
        while text := file.read(_BLOCK_CHARACTERS):
            lines = text.split("\n")
            if last := lines.pop():
                lines.append(last := last + file.readline(LINE_CHARACTERS + 1 - len(last)))
                while len(last) > LINE_CHARACTERS and last[-1] != "\n":
                    last = file.readline(LINE_CHARACTERS + 1)
            yield number, [line.strip("\n\ufeff") for line in lines]
            number += len(lines)


def lines_of(path: Path, encoding: str, errors: str = "replace") -> Iterator[tuple[int, str]]:
    """The same, each line with its number."""
    for first, lines in blocks_of(path, encoding, errors):
        yield from enumerate(lines, first)


def in_blocks(rows: Iterable[Row]) -> Iterator[Block]:
    """These rows, a bounded number of cells at a time."""
    rows = iter(rows)
    for first in rows:
        block = [first, *islice(rows, _BLOCK_CELLS // max(len(first[1]), 4))]
        yield [number for number, _ in block], [cells for _, cells in block]


def delimiter_of(path: Path, encoding: str) -> str:
    """The mark that splits most lines alike. A comma comes last, as it may be a decimal one."""
    lines = [line[:20_000] for _, line in islice(lines_of(path, encoding), 100)]
    unquoted = [re.sub(r'"[^"]*"', "", line) for line in lines]

    def alike(mark: str) -> int:
        counts = Counter(line.count(mark) for line in unquoted if mark in line)
        return max(counts.values(), default=0) + counts.total()

    return max("\t;|,", key=alike)


def delimited_blocks(path: Path, encoding: str, delimiter: str) -> Iterator[Block]:
    """The records, with their first lines' numbers. A stray quote spoils only its own line."""
    blocks, held = blocks_of(path, encoding), list[str]()
    for (first, lines), following in pairwise(chain(blocks, [None])):  # type: ignore[misc]
        first, lines = first - len(held), held + lines
        # A record may run on into the next block, so the last lines wait for that.
        end = len(lines) - _LINES_IN_A_CELL if following else len(lines)
        numbers, rows, used = _records(lines, end, delimiter)
        held = lines[used:]
        yield [first + n for n in numbers], rows


def _records(lines: list[str], end: int, delimiter: str) -> tuple[list[int], list[list[str]], int]:
    """Where each record that begins before line `end` does, its cells, and where the next does."""
    numbers, rows, n = [], [], 0
    while n < end:
        numbers.append(n)
        line = lines[n]
        n += 1
        if '"' not in line:
            rows.append(line.split(delimiter) if len(line) <= LINE_CHARACTERS else [line])
            continue
        if line.count('"') % 2:
            ahead = lines[n : n + _LINES_IN_A_CELL]
            last = next((m for m, text in enumerate(ahead, 1) if text.count('"') % 2), 0)
            if cells := _quoted_cells("\n".join([line, *ahead[:last]]), delimiter, strict=True):
                rows.append(cells)
                n += last
                continue
        rows.append(_quoted_cells(line, delimiter, strict=False) or [line])
    return numbers, rows, n


def _quoted_cells(record: str, delimiter: str, strict: bool) -> list[str]:
    cells = record[1:-1].split(f'"{delimiter}"')
    if record[0] == record[-1] == '"' and record.count('"') == 2 * len(cells):
        return cells if len(record) <= LINE_CHARACTERS else []
    try:
        return next(csv.reader([record], delimiter=delimiter, skipinitialspace=True, strict=strict))
    except csv.Error:
        return []
