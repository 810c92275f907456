"""Write columns as JSON objects, one for each row."""

from collections.abc import Iterable, Mapping
from itertools import repeat
from typing import Any

import numpy as np
from pydantic_core import to_json

from winnow.feeds.labels import Labels


def json_objects(members: Mapping[str, Any], count: int) -> list[bytes]:
    """The objects of so many rows, each without its members that are "", NaN, NaT or false.

    A member is `Labels` of text; an array of floats, flags or times in seconds; or more members.
    """
    pieces = [piece for name, column in members.items() for piece in _member(name, column, count)]
    rows = zip(range(count), map(b"".join, zip(*pieces, strict=False)), strict=False)
    return [b"{%b}" % row[1:] for _, row in rows]


def _member(name: str, column: Any, count: int) -> list[Iterable[bytes]]:
    """The pieces of its text in each row, from the comma before it."""
    key = b",%b:" % to_json(name)
    if isinstance(column, Mapping):
        return [repeat(key), json_objects(column, count)]
    if isinstance(column, Labels):
        return [column.map(lambda text: key + to_json(text) if text else b"").tolist()]
    is_there = column if column.dtype.kind == "b" else ~np.isnan(column)
    if not is_there.any():
        return []
    if column.dtype.kind == "M":
        before, texts, after = key + b'"', column.astype("S19").tolist(), b'Z"'
    else:
        before, texts, after = key, to_json(column.tolist())[1:-1].split(b","), b""
    if is_there.all():
        return [repeat(before), texts, repeat(after)]
    pairs = zip(texts, is_there.tolist(), strict=True)
    return [[before + text + after if there else b"" for text, there in pairs]]
