"""Read the `[[files]]` of the settings."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from glob import glob
from itertools import count, islice
from pathlib import Path
from typing import Any

from winnow.feeds.arrays import items_of
from winnow.feeds.formats.tables import Table, check_size, read_table
from winnow.feeds.formats.text import lines_of
from winnow.feeds.intake import NOT_AN_OBJECT, Intake
from winnow.feeds.letters import Origin, as_raw, dead_letter
from winnow.feeds.limits import LINE_CHARACTERS, MESSAGE_BYTES
from winnow.feeds.local_clock import LocalClock
from winnow.feeds.mapping.layouts import ObjectLayout, TableLayout
from winnow.feeds.mapping.totals import by_month
from winnow.feeds.name_limits import TooManyNames
from winnow.feeds.records import mapper_for
from winnow.schemas.errors import UserError
from winnow.schemas.mapping import FileFeed
from winnow.schemas.outputs import DeadLetter
from winnow.schemas.settings import Settings
from winnow.timeline.facts import ITEMS_BITS, Fact

Results = Iterator[Fact | DeadLetter]

_JSON = (".jsonl", ".ndjson", ".json")
_HOPELESS_ROWS = 20_000


@dataclass
class Places:
    """Numbers the rows of some files, which are read at `now`."""

    now: int = 0
    skipped: int = 0
    """How many rows at the start are only counted."""
    positions: Iterator[int] = field(default_factory=count)


def read_files(settings: Settings, now: int = 0) -> Results:
    """What each row of each file says, in order. Raises UserError for a mostly bad file.

    Given `now`, what cannot exist yet is refused, as a worker would refuse it.
    """
    intake, places = Intake(settings), Places(now)
    for feed in feeds_of(settings):
        yield from read_feed(intake, feed, paths_of(feed), places)


def feeds_of(settings: Settings) -> tuple[FileFeed, ...]:
    """The `[[files]]`. Raises UserError where there are none."""
    if not settings.files:
        raise UserError("The settings have no [[files]] to read. Add a table for each file.")
    return settings.files


def read_feed(intake: Intake, feed: FileFeed, paths: list[Path], places: Places) -> Results:
    """What these files of one feed say. Totals for the year to date need all its files at once."""
    results = _read_paths(intake, feed, paths, places)
    return by_month(results) if feed.year_to_date else results


def _read_paths(intake: Intake, feed: FileFeed, paths: list[Path], places: Places) -> Results:
    for path in paths:
        read = _read_json if path.suffix.lower() in _JSON else _read_rows
        taken, refused, first = 0, 0, None
        try:
            for result in read(intake, feed, path, places):
                if isinstance(result, Fact):
                    taken += 1
                else:
                    first, refused = first or result, refused + 1
                    if refused > _HOPELESS_ROWS + 10 * taken:
                        break
                yield result
        except OSError as error:
            raise UserError(f"Cannot read {path}: {error.strerror}.") from None
        except UnicodeError as error:
            raise UserError(f"{path.name}: {error}. Check `encoding`.") from None
        except (ValueError, TooManyNames) as error:
            raise UserError(f"{path.name}: {error}") from None
        if first is not None and refused > taken:
            raise UserError(f"{first.where}: {first.reason}")


def paths_of(feed: FileFeed) -> list[Path]:
    """The files that its path or glob names, in order."""
    found = [feed.path] if feed.path.is_file() else map(Path, glob(str(feed.path), recursive=True))  # noqa: PTH207
    # Excel keeps a lock file beside each open workbook.
    paths = sorted(path for path in found if path.is_file() and not path.name.startswith("~$"))
    if not paths:
        raise UserError(f"{feed.path}: no such file. Check `path` under [[files]].")
    return paths


def _read_rows(intake: Intake, feed: FileFeed, path: Path, places: Places) -> Results:
    wanted = feed.columns.get("start") or feed.columns.get("time") or ("start", "time")
    table = read_table(path, feed.sheet, feed.encoding, wanted)
    mapper, clock = mapper_for(feed, TableLayout(table), intake), LocalClock()
    place, width = f"{path.name}, {'line' if table.delimiter else 'row'} ", len(table.header)
    now, rows = places.now, zip(table.rows(), places.positions, strict=False)
    for (number, cells), position in islice(rows, places.skipped, None):
        origin = tuple.__new__(
            Origin, (f"{place}{number}", position << ITEMS_BITS, 0, now, 0, True)
        )
        try:
            results = mapper.take(
                cells if len(cells) == width else _fitted(cells, table), origin, clock
            )
            yield from _whole(results) if feed.year_to_date else results
        except ValueError as error:
            yield dead_letter(feed.topic, origin, str(error), (table.delimiter or ",").join(cells))


def _whole(results: list[Fact | DeadLetter]) -> list[Fact | DeadLetter]:
    """Refuse a total as its row. Taken in again as a message, it would pass for one month."""
    for result in results:
        if isinstance(result, DeadLetter):
            raise ValueError(result.reason)
    return results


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


def _read_json(intake: Intake, feed: FileFeed, path: Path, places: Places) -> Results:
    check_size(path)
    clock = LocalClock()

    def objects() -> Iterator[Any]:
        return (item[0] for item in _items(feed, path, Places()) if isinstance(item, tuple))

    mapper = None if feed.plain else mapper_for(feed, ObjectLayout(objects), intake)
    for found in _items(feed, path, places):
        if isinstance(found, DeadLetter):
            yield found
        elif mapper is None:
            yield intake.take(feed.topic, *found, clock)
        else:
            item, origin = found
            try:
                if not isinstance(item, dict):
                    raise ValueError(NOT_AN_OBJECT)
                results = mapper.take(item, origin, clock)
                yield from _whole(results) if feed.year_to_date else results
            except ValueError as error:
                yield dead_letter(feed.topic, origin, str(error), as_raw(item))


def _items(feed: FileFeed, path: Path, places: Places) -> Iterator[tuple[Any, Origin] | DeadLetter]:
    with path.open("rb") as file:
        encoding = feed.encoding or json.detect_encoding(file.read(4))
    lines = lines_of(path, encoding, "surrogateescape")
    for number, line in lines:
        if number == 1 and line.strip() == "[" and path.stat().st_size <= MESSAGE_BYTES:
            line += "".join(rest for _, rest in lines)  # One array, laid out for the eye.
        if (text := line.strip()) and (position := next(places.positions)) >= places.skipped:
            origin = Origin(f"{path.name}, line {number}", position, 0, places.now)
            items = items_of(feed.topic, text.encode(errors="surrogateescape"), origin)
            yield from [items] if isinstance(items, DeadLetter) else items
