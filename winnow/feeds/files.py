"""Read the `[[files]]` of the settings."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from glob import glob
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from winnow.feeds.arrays import Unreadable, items_of, parsed
from winnow.feeds.batch import Batch
from winnow.feeds.feed_tables import table_of
from winnow.feeds.formats.documents import json_encoding
from winnow.feeds.formats.tables import Table, check_size
from winnow.feeds.formats.text import blocks_of
from winnow.feeds.intake import Intake
from winnow.feeds.letters import Origins
from winnow.feeds.limits import LINE_CHARACTERS, MESSAGE_BYTES
from winnow.feeds.local_clock import LocalClock
from winnow.feeds.mapping.counters import Counters
from winnow.feeds.mapping.layouts import Layout, ObjectLayout, TableLayout
from winnow.feeds.mapping.mapper import Mapper
from winnow.feeds.mapping.totals import by_month
from winnow.feeds.name_limits import TooManyNames
from winnow.feeds.own_messages import NOT_AN_OBJECT, take_messages
from winnow.feeds.records import mapper_for
from winnow.feeds.results import Results
from winnow.schemas.errors import UserError
from winnow.schemas.mapping import FileFeed
from winnow.schemas.outputs import DeadLetter
from winnow.schemas.settings import Settings
from winnow.timeline.arrays import Ints
from winnow.timeline.facts import ITEMS_BITS, Fact

_HOPELESS_ROWS = 20_000


@dataclass
class Places:
    """Numbers the rows of some files, which are read at `now`."""

    now: int = 0
    skipped: int = 0
    """How many rows at the start are only counted."""
    counted: int = 0

    def number(self, rows: int) -> Ints:
        """The numbers of the next so many rows, without those that are skipped."""
        self.counted += rows
        return np.arange(max(self.counted - rows, self.skipped), self.counted)


def read_files(settings: Settings, now: int = 0) -> Iterator[Fact | DeadLetter]:
    """What each row of each file says, in order. Raises UserError for a mostly bad file.

    Given `now`, what cannot exist yet is refused, as a worker would refuse it.
    """
    return chain.from_iterable(read_batches(settings, now))


def read_batches(settings: Settings, now: int = 0) -> Iterator[Results]:
    """The same, some thousands of rows at a time."""
    intake, places = Intake(settings), Places(now)
    for feed in feeds_of(settings):
        yield from read_feed(intake, feed, paths_of(feed), places)


def feeds_of(settings: Settings) -> tuple[FileFeed, ...]:
    """The `[[files]]`. Raises UserError where there are none."""
    if not settings.files:
        raise UserError("The settings have no [[files]] to read. Add a table for each file.")
    return settings.files


def read_feed(
    intake: Intake, feed: FileFeed, paths: list[Path], places: Places
) -> Iterator[Results]:
    """What these files of one feed say. One that `is_read_whole` needs all its files at once."""
    counters = Counters() if feed.counter else None
    if counters:
        deque(_read_paths(intake, feed, paths, Places(), counters), maxlen=0)
        counters.close()
    batches = _read_paths(intake, feed, paths, places, counters)
    if feed.year_to_date:
        yield Results.of(by_month(chain.from_iterable(batches)))
    else:
        yield from batches


def _read_paths(
    intake: Intake, feed: FileFeed, paths: list[Path], places: Places, counters: Counters | None
) -> Iterator[Results]:
    def mapper_of(layout: Layout) -> Mapper:
        return mapper_for(feed, layout, intake, counters)

    def read(path: Path) -> Iterator[Results]:
        if table := table_of(feed, path):
            return _read_rows(mapper_of(TableLayout(table)), feed, path, table, places)
        mapper = None if feed.plain else mapper_of(ObjectLayout(partial(_objects, feed, path)))
        return _read_json(intake, mapper, feed, path, places)

    for path in paths:
        taken, refused, first = 0, 0, ""
        try:
            for results in read(path):
                letters = [] if results.are_cells else results.letters()
                for facts_before, letter in letters:
                    first, refused = first or f"{letter.where}: {letter.reason}", refused + 1
                    if refused > _HOPELESS_ROWS + 10 * (taken + facts_before):
                        raise UserError(first)
                taken += 0 if results.are_cells else len(results) - len(letters)
                yield results
        except OSError as error:
            raise UserError(f"Cannot read {path}: {error.strerror}.") from None
        except UnicodeError as error:
            raise UserError(f"{path.name}: {error}. Check `encoding`.") from None
        except (ValueError, TooManyNames) as error:
            raise UserError(f"{path.name}: {error}") from None
        if refused > taken and not (counters and counters.is_filling):
            raise UserError(first)


def paths_of(feed: FileFeed) -> list[Path]:
    """The files that its path or glob names, in order."""
    found = [feed.path] if feed.path.is_file() else map(Path, glob(str(feed.path), recursive=True))  # noqa: PTH207
    # Excel keeps a lock file beside each open workbook.
    paths = sorted(path for path in found if path.is_file() and not path.name.startswith("~$"))
    if not paths:
        raise UserError(f"{feed.path}: no such file. Check `path` under [[files]].")
    return paths


def _read_rows(
    mapper: Mapper, feed: FileFeed, path: Path, table: Table, places: Places
) -> Iterator[Results]:
    place, clock = f"{path.name}, {'line' if table.delimiter else 'row'} ", LocalClock()

    def take(
        numbers: Sequence[int], rows: Sequence[list[str]], positions: Ints
    ) -> Iterator[Results]:
        origins = Origins.in_file(
            lambda n: f"{place}{numbers[n]}", positions << ITEMS_BITS, places.now
        )
        batch = Batch(feed.topic, origins, lambda n: (table.delimiter or ",").join(rows[n]))
        return _mapped(feed, mapper, batch, _of_one_width(batch, rows, table), clock)

    for numbers, rows in table.blocks():
        if len(positions := places.number(len(rows))):
            yield from take(numbers[-len(positions) :], rows[-len(positions) :], positions)


def _mapped(
    feed: FileFeed, mapper: Mapper, batch: Batch, rows: Sequence[Any], clock: LocalClock
) -> Iterator[Results]:
    for results in mapper.take(batch, rows, clock):
        is_totals = feed.year_to_date and not results.are_cells
        yield Results.of(_whole_rows(batch, results)) if is_totals else results


def _whole_rows(batch: Batch, results: Results) -> Iterator[Fact | DeadLetter]:
    """Refuse a total as its row. Taken in again as a message, it would pass for one month."""
    for row, group in groupby(results.with_rows(), itemgetter(0)):
        own = [result for _, result in group]
        refusal = next((one for one in own if isinstance(one, DeadLetter)), None)
        yield from (
            own if refusal is None or row in batch.settled else [batch.letter(row, refusal.reason)]
        )


def _of_one_width(batch: Batch, rows: Sequence[list[str]], table: Table) -> list[list[str]]:
    """The rows, each with at least the header's columns."""
    fitted, width = list(rows), len(table.header)
    blank = [""] * width

    def fit(row: int) -> None:
        fitted[row] = blank  # Which stays if the row is refused.
        fitted[row] = _fitted(rows[row], table)

    batch.visit(np.fromiter(map(len, rows), np.int64, len(rows)) != width, fit)
    return fitted


def _fitted(cells: list[str], table: Table) -> list[str]:
    """A row of another width than the header, unless its cells may have slipped."""
    width = len(table.header)
    if len(cells[0]) > LINE_CHARACTERS:
        raise ValueError(f"the line is over the limit of {LINE_CHARACTERS >> 20} MiB")
    if len(cells) < min(width, table.width) or (
        table.delimiter and any(map(str.strip, cells[width:]))
    ):
        raise ValueError(
            f"the row has {len(cells)} cells, but the header has {width}. "
            f"A cell that holds {table.delimiter!r} needs quotes"
        )
    return cells + [""] * (width - len(cells))


def _objects(feed: FileFeed, path: Path) -> Iterator[Any]:
    items = (item for _, items in _items(feed, path, Places()) for item in items)
    return (item for item in items if type(item) is not Unreadable)


def _read_json(
    intake: Intake, mapper: Mapper | None, feed: FileFeed, path: Path, places: Places
) -> Iterator[Results]:
    """Without a mapper, the records are winnow's own messages."""
    check_size(path)
    clock = LocalClock()
    for batch, items in _items(feed, path, places):
        if mapper is None:
            yield take_messages(intake, batch, items, clock)
        else:
            batch.refuse(np.array([type(item) is not dict for item in items], bool), NOT_AN_OBJECT)
            yield from _mapped(feed, mapper, batch, items, clock)


def _items(feed: FileFeed, path: Path, places: Places) -> Iterator[tuple[Batch, list[Any]]]:
    def items(lines: list[tuple[int, str]], positions: Ints) -> tuple[Batch, list[Any]]:
        origins = Origins.in_file(
            lambda n: f"{path.name}, line {lines[n][0]}", positions, places.now
        )
        messages = [parsed(text.encode(errors="surrogateescape")) for _, text in lines]
        return items_of(feed.topic, messages, origins)

    for lines in _json_lines(path, feed.encoding):
        if len(positions := places.number(len(lines))):
            yield items(lines[-len(positions) :], positions)


def _json_lines(path: Path, encoding: str | None) -> Iterator[list[tuple[int, str]]]:
    """The lines that are not empty, with their numbers, a block at a time."""
    blocks = blocks_of(path, encoding or json_encoding(path), "surrogateescape")
    for first, lines in blocks:
        if first == 1 and lines[0].strip() in ("[", "[{") and path.stat().st_size <= MESSAGE_BYTES:
            # One array, laid out for the eye.
            lines = ["".join(chain(lines, *(rest for _, rest in blocks)))]
        yield [(n, text) for n, line in enumerate(lines, first) if (text := line.strip())]
