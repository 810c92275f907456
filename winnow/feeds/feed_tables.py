"""The table that a `[[files]]` entry means in one of its files."""

from itertools import chain
from pathlib import Path

from winnow.feeds.formats.documents import JSON, document_table
from winnow.feeds.formats.periods import by_period
from winnow.feeds.formats.tables import Table, read_table
from winnow.feeds.mapping.layouts import TableLayout
from winnow.schemas.mapping import MAIN_FIELDS, FileFeed

FIGURE = "value"
"""The column of a driver's figures, in a table whose years or months stood side by side."""


def table_of(feed: FileFeed, path: Path) -> Table | None:
    """None for JSON records, which are read one by one."""
    times = feed.columns.get("start") or feed.columns.get("time") or ("start", "time")
    if path.suffix.lower() in JSON:
        named = [*times, *feed.values.values(), *chain(*feed.columns.values())]
        return None if feed.plain else document_table(path, feed.encoding, named)
    table = read_table(path, feed.sheet, feed.encoding, times)
    if any(map(table.head.matches, times)):
        return table
    span = None
    if feed.day_columns:
        first, last = sorted(map(TableLayout(table).place, feed.day_columns))
        span = range(first, last + 1)
    names = ("start", MAIN_FIELDS[feed.topic]) if feed.topic in MAIN_FIELDS else ("time", FIGURE)
    return by_period(table, *names, span) or table
