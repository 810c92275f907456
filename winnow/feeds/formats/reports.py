"""The tables of a report whose lines begin with C (comment), I (header) or D (data), as AEMO's."""

from collections.abc import Callable, Iterator
from itertools import chain, islice, pairwise

from winnow.feeds.formats.text import Block

Source = Callable[[], Iterator[Block]]
_LINES_LOOKED_AT = 20
_NAME = slice(1, 4)
"""The cells that name a line's report, table and version."""


def report_tables(source: Source) -> dict[str, Source]:
    """Each table's lines by its name. Empty where the file is no such report."""

    def rows() -> Iterator[list[str]]:
        return chain.from_iterable(rows for _, rows in source())

    first = [row for row in islice(rows(), _LINES_LOOKED_AT) if any(row)]
    if not any((a[0], b[0]) == ("I", "D") and a[_NAME] == b[_NAME] for a, b in pairwise(first)):
        return {}
    headers = {tuple(row[_NAME]): None for row in rows() if row[0] == "I" and len(row) > 4}
    return {name[1] or name[0]: _only(source, list(name)) for name in headers}


def _only(source: Source, name: list[str]) -> Source:
    def blocks() -> Iterator[Block]:
        for numbers, rows in source():
            own = [n for n, row in enumerate(rows) if row[0] != "C" and row[_NAME] == name]
            yield [numbers[n] for n in own], [rows[n] for n in own]

    return blocks
