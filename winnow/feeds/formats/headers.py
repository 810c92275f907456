"""Tell a table's header from the title above it and the data below."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

from winnow.feeds.formats.text import Row

_FIGURE = re.compile(
    r"""\s*['"(]?[-+−]?[.,]?\d(?:[-+\d\s.,:/'’()~%年月份日时分秒TZeE]|[AP]M|UTC|GMT)*$"""
    r"|\s*(?:\d\d?[-. ]*)?(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-., ]*\d"
    r"|\s*\d+[-./]\d+[-./]\d+[ T]\d\d?:\d\d"
)
_UNIT = re.compile(r"[\[(].*[\])]|[kMG]?Wh?|.+/.+|°.?|%|h?Pa|UTC|units?|-", re.IGNORECASE)
_PERIOD = re.compile(
    r"(?:FY ?)?((?:19|20)\d\d)(?:年度?|[-/.年M](\d\d?)(?:月份?|[-/]0?1)?)?(?: ?[*pPrR]|\(\w\))?"
)
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d|1\d{9}$")
_TITLE_ROWS = 20
_LEVEL = re.compile(r"heights?|levels?|高度", re.IGNORECASE)
LEVELS = " / "


def is_figure(cell: str) -> bool:
    """Whether a cell looks like a number or a time."""
    return _FIGURE.match(cell[:100]) is not None


def folded(name: str) -> str:
    """A name without the case, spaces and width that differ from one export to the next."""
    return re.sub(r"[\s_\-\u200b]", "", unicodedata.normalize("NFKC", name).casefold())


def month_of(name: str) -> int | None:
    """The month, counted from the year 0, with which a header such as "2023年" begins."""
    match = _PERIOD.fullmatch(name.strip())
    return 12 * int(match[1]) + int(match[2] or 1) - 1 if match else None


def period_columns(names: Sequence[str]) -> list[int]:
    """The columns that are headed by years, or months, in a row. Empty if there are under three."""
    months = {place: month for place, name in enumerate(names) if (month := month_of(name))}
    steps = {b - a for a, b in pairwise(months.values())}
    sizes, is_one_way = set(map(abs, steps)), len({step > 0 for step in steps}) == 1
    is_run = is_one_way and min(sizes) in (1, 12) and max(sizes) <= 120
    is_data = any(is_figure(name) for place, name in enumerate(names) if place not in months)
    return list(months) if len(months) > 2 and is_run and not is_data else []


@dataclass(frozen=True)
class Header:
    """`labels` holds all that stands above each column, where the header has several rows."""

    names: list[str]
    labels: list[list[str]]
    last_line: int
    figures: list[int]
    """The columns that hold numbers or times."""
    preamble: list[list[str]] = field(default_factory=list)
    """The rows above its last one."""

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
    # A small table of particulars may come first, and be the wider one. It has no times.
    is_dated = [any(map(_DATE.match, row)) for row in [*rows, []]]
    if has_dates := bool(body) and is_dated[body[-1]]:
        above = [n for n in above if is_dated[n + 1]] or above
    last = max(above, key=lambda n: max(filled[m] for m in block(n)))
    # A first row whose time is spoilt is data, to be refused as such.
    while any(marks[last]) and last - 1 in block(last) and filled[last - 1] >= filled[last]:
        if _LEVEL.fullmatch(rows[last][0]):
            break
        last -= 1
    if not has_dates:
        last = next((n for n, row in enumerate(rows[:_TITLE_ROWS]) if period_columns(row)), last)
    stack = [rows[n] for n in block(last) if n == last or any(rows[n][1:])]
    named = stack[:-1] if _LEVEL.fullmatch(stack[-1][0]) and len(stack) > 1 else stack
    main = max(reversed(named), key=lambda row: sum(not _UNIT.fullmatch(c) for c in row if c))
    spread = [list(accumulate(row, _own_or_left)) for row in stack[:-1]]
    labels = [[row[c] for row in (*spread, stack[-1]) if row[c]] for c in range(width)]
    names = [
        name if name and main.count(name) == 1 else LEVELS.join(labels[c])
        for c, name in enumerate(main)
    ]
    used = max(c + 1 for row in stack for c in range(width) if row[c])
    figures = [c for c in figures if c < used]
    return Header(names[:used], labels[:used], head[last][0], figures, rows[:last])
