"""Write columns as JSON objects, one for each row."""

from collections.abc import Iterable, Mapping
from itertools import groupby, repeat
from typing import Any

import numpy as np
from pydantic_core import to_json

from winnow.feeds.labels import Labels
from winnow.timeline.arrays import Mask

_Piece = bytes | list[bytes]
"""Some of each row's text: the same in all, or its own."""


def json_objects(members: Mapping[str, Any], count: int) -> list[bytes]:
    """The objects of so many rows, each without its members that are "", NaN, NaT or false.

    A member is `Labels` of text; an array of floats, flags or times in seconds; or more members.
    """
    pieces = [piece for name, column in members.items() for piece in _member(name, column, count)]
    if pieces and isinstance(first := pieces[0], bytes):
        return _joined([b"{" + first[1:], *pieces[1:], b"}"], count)
    return [b"{%b}" % text[1:] for text in _joined(pieces, count)]


def _joined(pieces: list[_Piece], count: int) -> list[bytes]:
    columns: list[Iterable[bytes]] = []
    for kind, group in groupby(pieces, type):
        run: list[Any] = list(group)
        columns += [repeat(b"".join(run), count)] if kind is bytes else run
    return list(map(b"".join, zip(*columns, strict=True))) if columns else [b""] * count


def _member(name: str, column: Any, count: int) -> list[_Piece]:
    """Its text, from the comma before it."""
    key = b",%b:" % to_json(name)
    if isinstance(column, Mapping):
        return [key, json_objects(column, count)]
    is_there: Mask
    if isinstance(column, Labels):
        is_there = column.array(bool, bool)
    else:
        is_there = column if column.dtype.kind == "b" else ~np.isnan(column)
    if not is_there.any():
        return []
    before, after = key, b""
    if isinstance(column, Labels):
        texts = column.map(to_json).tolist()
    elif column.dtype.kind == "M":
        before, texts, after = key + b'"', column.astype("S19").tolist(), b'Z"'
    else:
        texts = to_json(column.tolist())[1:-1].split(b",")
    if is_there.all():
        return [before, texts, after]
    pairs = zip(texts, is_there.tolist(), strict=True)
    return [[before + text + after if there else b"" for text, there in pairs]]
