"""The lines of a text file, and the cells of a delimited one."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from winnow.feeds.limits import LINE_CHARACTERS
from winnow.schemas.errors import UserError

Row = tuple[int, list[str]]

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


def lines_of(path: Path, encoding: str, errors: str = "replace") -> Iterator[tuple[int, str]]:
    """Each line with its number. One past the limit is cut just after it."""
    with path.open(encoding=encoding, errors=errors) as file:
        lines = iter(partial(file.readline, LINE_CHARACTERS + 1), "")
        for number, line in enumerate(lines, 1):
            if len(line) > LINE_CHARACTERS and line[-1] != "\n":
                next((rest for rest in lines if rest[-1] == "\n"), None)
            yield number, line.strip("\n\ufeff")


def delimiter_of(path: Path, encoding: str) -> str:
    """The mark that splits most lines alike. A comma comes last, as it may be a decimal one."""
    lines = [line[:20_000] for _, line in islice(lines_of(path, encoding), 100)]
    unquoted = [re.sub(r'"[^"]*"', "", line) for line in lines]

    def alike(mark: str) -> int:
        counts = Counter(line.count(mark) for line in unquoted if mark in line)
        return max(counts.values(), default=0) + counts.total()

    return max("\t;|,", key=alike)


def delimited_rows(path: Path, encoding: str, delimiter: str) -> Iterator[Row]:
    """Each record with its first line's number. A stray quote spoils only its own line."""
    lines = lines_of(path, encoding)
    ahead: deque[tuple[int, str]] = deque()
    while numbered := ahead.popleft() if ahead else next(lines, None):
        number, line = numbered
        if '"' not in line:
            yield number, line.split(delimiter) if len(line) <= LINE_CHARACTERS else [line]
            continue
        if line.count('"') % 2:
            ahead.extend(islice(lines, _LINES_IN_A_CELL - len(ahead)))
            last = next((n for n, (_, text) in enumerate(ahead, 1) if text.count('"') % 2), 0)
            record = "\n".join([line, *(text for _, text in islice(ahead, last))])
            if cells := _quoted_cells(record, delimiter, strict=True):
                for _ in range(last):
                    ahead.popleft()
                yield number, cells
                continue
        yield number, _quoted_cells(line, delimiter, strict=False) or [line]


def _quoted_cells(record: str, delimiter: str, strict: bool) -> list[str]:
    cells = record[1:-1].split(f'"{delimiter}"')
    if record[0] == record[-1] == '"' and record.count('"') == 2 * len(cells):
        return cells if len(record) <= LINE_CHARACTERS else []
    try:
        return next(csv.reader([record], delimiter=delimiter, skipinitialspace=True, strict=strict))
    except csv.Error:
        return []
