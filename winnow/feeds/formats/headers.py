"""Tell a table's header from the title above it and the data below."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from winnow.feeds.formats.text import Row

_FIGURE = re.compile(
    r"""\s*['"(]?[-+−]?[.,]?\d(?:[-+\d\s.,:/'’()~%年月份日时分秒TZeE]|[AP]M|UTC|GMT)*$"""
    r"|\s*(?:\d\d?[-. ]*)?(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-., ]+\d"
)
_UNIT = re.compile(r"[\[(].*[\])]|[kMG]?Wh?|.+/.+|°.?|%|h?Pa|UTC|units?|-", re.IGNORECASE)
LEVELS = " / "


def is_figure(cell: str) -> bool:
    """Whether a cell looks like a number or a time."""
    return _FIGURE.match(cell[:100]) is not None


def folded(name: str) -> str:
    """A name without the case, spaces and width that differ from one export to the next."""
    return re.sub(r"[\s_\-\u200b]", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass(frozen=True)
class Header:
    """`labels` holds all that stands above each column, where the header has several rows."""

    names: list[str]
    labels: list[list[str]]
    last_line: int
    figures: list[int]
    """The columns that hold numbers or times."""

    def matches(self, column: str | int) -> list[int]:
        """The columns that a name, such as "Sales" or "TOTAL / Sales", or a number may mean."""
        if isinstance(column, int):
            return [column - 1] if column <= len(self.names) else []
        places, levels = range(len(self.names)), set(map(folded, column.split(LEVELS)))
        return (
            [n for n in places if self.names[n] == column]
            or [n for n in places if folded(self.names[n]) == folded(column)]
            or [n for n in places if levels <= set(map(folded, self.labels[n]))]
        )


def _own_or_left(left: str, cell: str) -> str:
    """A merged cell has its text only in its first column."""
    return cell or left


def find_header(head: Sequence[Row]) -> Header:
    """The header among a file's first rows, none of which is empty."""
    width = max(len(cells) for _, cells in head)
    rows = [[cell.strip() for cell in cells] + [""] * (width - len(cells)) for _, cells in head]
    marks = [list(map(is_figure, row)) for row in rows]
    filled = [sum(map(bool, row)) for row in rows]
    body = [n for n in range(len(rows)) if any(marks[n]) and filled[n] > 1]
    body = body[len(body) // 2 :] if len(body) > 8 else body[1:] or body
    figures = [c for c in range(width) if 2 * sum(marks[n][c] for n in body) >= max(len(body), 1)]
    lead = figures[0] if figures else 0
    above = [n for n in range(len(rows) - 1) if not marks[n][lead] and marks[n + 1][lead]]

    def block(last: int) -> range:
        first = last
        while first and head[first][0] - head[first - 1][0] == 1 and last - first < 5:
            first -= 1
        return range(first, last + 1)

    if not above:
        above = [max(range(len(rows)), key=filled.__getitem__)]
    last = max(above, key=lambda n: max(filled[m] for m in block(n)))
    # A first row whose time is spoilt is data, to be refused as such.
    while any(marks[last]) and last - 1 in block(last) and filled[last - 1] >= filled[last]:
        last -= 1
    stack = [rows[n] for n in block(last) if n == last or any(rows[n][1:])]
    main = max(reversed(stack), key=lambda row: sum(not _UNIT.fullmatch(c) for c in row if c))
    spread = [list(accumulate(row, _own_or_left)) for row in stack[:-1]]
    labels = [[row[c] for row in (*spread, stack[-1]) if row[c]] for c in range(width)]
    names = [
        name if name and main.count(name) == 1 else LEVELS.join(labels[c])
        for c, name in enumerate(main)
    ]
    used = max(c + 1 for row in stack for c in range(width) if row[c])
    return Header(names[:used], labels[:used], head[last][0], [c for c in figures if c < used])
