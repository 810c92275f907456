"""Turn a table with a column for each year or month into one with a row for each figure."""

from collections.abc import Iterator
from dataclasses import replace

from winnow.feeds.formats.headers import is_figure, month_of, period_columns
from winnow.feeds.formats.tables import Table
from winnow.feeds.formats.text import Block, in_blocks


def by_period(table: Table, time: str, figure: str, span: range | None = None) -> Table | None:
    """The other columns, then each period as `time` and its cell as `figure`. None if it has none.

    `span` has the numbers of the columns to keep, from 0.
    """
    if not (every := period_columns(table.header)):
        return None
    others = [place for place in range(len(table.header)) if place not in every]
    starts = {
        place: f"{month // 12}-{month % 12 + 1:02}"
        for place in every
        if (month := month_of(table.header[place])) and (span is None or place in span)
    }

    def source() -> Iterator[Block]:
        return in_blocks(
            (number, [*(cells[other] for other in others), start, cells[place]])
            for number, row in table.rows()
            if any(map(is_figure, row))  # Not the heading of a group of rows.
            for cells in [row + [""] * (len(table.header) - len(row))]
            for place, start in starts.items()
        )

    names, width = [*(table.header[place] for place in others), time, figure], len(others) + 2
    # The title says what the figures are, and in which unit.
    title = [cell for row in table.head.preamble for cell in row if cell]
    labels = [*([name] for name in names[:-1]), [*table.head.labels[every[0]][:-1], *title]]
    head = replace(table.head, names=names, labels=labels, figures=[width - 2, width - 1])
    return replace(table, head=head, source=source, width=width)
