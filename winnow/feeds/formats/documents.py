"""JSON as a table: records one after another, or one document that holds many rows."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from winnow.feeds.formats.headers import Header, is_figure
from winnow.feeds.formats.sheets import cell_text
from winnow.feeds.formats.tables import Table, check_size
from winnow.feeds.formats.text import in_blocks, lines_of
from winnow.feeds.limits import WORKBOOK_BYTES

JSON = (".jsonl", ".ndjson", ".json")
_Row = dict[str, Any]
_RECORDS_SAMPLED = 20_000


def json_encoding(path: Path) -> str:
    """That of its first bytes."""
    with path.open("rb") as file:
        return json.detect_encoding(file.read(4))


def document_table(path: Path, encoding: str | None, wanted: Sequence[str | int]) -> Table | None:
    """The rows that lie within a document, if only they have a `wanted` column or none is.

    They are a list of objects, a list of lists, or lists side by side, as `hourly.time` and
    `hourly.wind_speed` are. What stands beside them is the same in each row.
    """
    parsed = _whole(path, encoding or json_encoding(path))
    documents = [one for one in _as_list(parsed) if isinstance(one, dict)]
    inner = [_inner_rows(document) for document in documents]
    if not any(inner):
        return None
    beside = [_scalars(document) for document in documents]
    only_within = next(filter(None, inner))[0].keys() - beside[0].keys()
    if wanted and not only_within & set(wanted):
        return None
    rows = [row | fixed | row for own, fixed in zip(inner, beside, strict=True) for row in own]
    return _table(rows, beside[0])


def records_table(path: Path) -> Table:
    """The first records of JSON Lines or of an array, named as a mapping names nested fields."""
    encoding = json_encoding(path)
    items = _as_list(_whole(path, encoding))
    for _, line in () if items else islice(lines_of(path, encoding), _RECORDS_SAMPLED):
        with suppress(ValueError, RecursionError):
            items += _as_list(json.loads(line))
    return _table([_scalars(item) for item in items if isinstance(item, dict)], {})


def _whole(path: Path, encoding: str) -> Any:
    """The file's one JSON value, or None where it has several, or is too large to hold."""
    check_size(path)
    first, *more = [line.strip() for _, line in islice(lines_of(path, encoding), 2)] or [""]
    has_lines = first.endswith(("}", "]")) and any(more)
    if has_lines or path.stat().st_size > WORKBOOK_BYTES:
        return None
    with suppress(ValueError, RecursionError):
        return json.loads(path.read_text(encoding))
    return None


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _fields(item: _Row, prefix: str = "", depth: int = 20) -> Iterator[tuple[str, Any]]:
    for key, value in item.items():
        if isinstance(value, dict) and depth:
            yield from _fields(value, f"{prefix}{key}.", depth - 1)
        else:
            yield prefix + key, value


def _scalars(item: _Row) -> _Row:
    return {name: v for name, v in _fields(item) if not isinstance(v, list | dict | None)}


def _inner_rows(document: _Row) -> list[_Row]:
    """The rows of its longest list, together with the lists beside it that are as long."""
    lists = {name: value for name, value in _fields(document) if isinstance(value, list) and value}
    if not lists:
        return []
    name = max(lists, key=lambda name: (isinstance(lists[name][0], list), len(lists[name])))
    longest, parent = lists.pop(name), name.rpartition(".")[0]
    if isinstance(longest[0], dict):
        return [_scalars(item) for item in longest if isinstance(item, dict)]
    if isinstance(longest[0], list):
        names = _names(lists.values(), len(longest[0]))
        return [dict(zip(names, _as_list(row), strict=False)) for row in longest]
    columns = {name: longest} | {
        other: values
        for other, values in lists.items()
        if len(values) == len(longest) and other.rpartition(".")[0] == parent
    }
    rows = zip(*columns.values(), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows] if len(columns) > 1 else []


def _names(lists: Iterable[list[Any]], width: int) -> list[str]:
    """The names of rows that are lists: those of another list as wide, or else their numbers."""
    for other in lists:
        names = [one.get("name") if isinstance(one, dict) else one for one in other]
        if len(names) == width and all(isinstance(name, str) for name in names):
            return list(map(str, names))
    return [f"column {n}" for n in range(1, width + 1)]


def _table(items: list[_Row], beside: _Row) -> Table:
    """`hourly_units.x` is the unit of `hourly.x`, and no column."""
    units = {n.replace("_units.", "."): str(unit) for n, unit in beside.items() if "_units." in n}
    names = [
        n for n in dict.fromkeys(name for item in items for name in item) if "_units." not in n
    ]
    rows = [(n, [cell_text(item.get(c)) for c in names]) for n, item in enumerate(items, 1)]
    figures = [c for c in range(len(names)) if any(is_figure(row[c]) for _, row in rows[:2000])]
    labels = [[name, f"({units[name]})"] if name in units else [name] for name in names]
    stated = [[name, cell_text(value)] for name, value in beside.items()]
    return Table(Header(names, labels, 0, figures, stated), lambda: in_blocks(rows), len(names))
