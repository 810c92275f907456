"""Rows that hold many readings: one column a series, a part, or an interval of the day."""

from operator import itemgetter
from typing import NamedTuple

from winnow.feeds.mapping.cadence import SLOTS_A_DAY
from winnow.feeds.mapping.layouts import Getter, Layout, TableLayout
from winnow.schemas.durations import DAY
from winnow.schemas.mapping import MAIN_FIELDS, FileFeed, Mapping


class Cell(NamedTuple):
    """Where one of a row's readings stands, and what its column says about it."""

    get: Getter
    series: str = ""
    part: str = ""
    after: int = 0
    """Seconds from the row's midnight."""
    step: int = 0


def spread(mapping: Mapping, layout: Layout) -> list[Cell]:
    """The cells of the topic's main figure. Empty where a row is one reading."""
    cells = [Cell(layout.find(c), series=name) for name, c in mapping.series_columns.items()]
    cells += [Cell(layout.find(c), part=name) for name, c in mapping.part_columns.items()]
    if cells or not (isinstance(mapping, FileFeed) and isinstance(layout, TableLayout)):
        return cells
    places = _day_columns(mapping, layout)
    step = DAY // (len(places) or 1)
    return [Cell(itemgetter(place), after=n * step, step=step) for n, place in enumerate(places)]


def _day_columns(feed: FileFeed, layout: TableLayout) -> list[int]:
    main = MAIN_FIELDS[feed.topic]
    if feed.day_columns and not layout.has(main):
        first, last = map(layout.place, feed.day_columns)
        if last - first + 1 not in SLOTS_A_DAY:
            raise ValueError(f"day_columns spans {last - first + 1} columns, not 24, 48 or 96")
        return list(range(first, last + 1))
    if main in feed.columns or layout.has(main) or layout.table is None:
        return []
    named = {layout.place(column) for columns in feed.columns.values() for column in columns}
    numbered = [
        place
        for place, name in enumerate(layout.table.header)
        if place not in named and any(map(str.isdigit, name))
    ]
    return numbered if len(numbered) in SLOTS_A_DAY else []
