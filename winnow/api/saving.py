"""Facts and memories in a file. It holds only data, and no pickle."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError

from winnow.api.memory import Cursors, Memory
from winnow.forecaster.outcome import OpenForecast, SentFigures
from winnow.forecaster.state import LEARNT, Key, State
from winnow.schedule.cursor import Cursor, Seen
from winnow.schemas.errors import UserError
from winnow.schemas.outputs import Forecast, Score
from winnow.store.packing import pack, packed, unpack, unpacked
from winnow.timeline.archive import Piece
from winnow.timeline.arrays import Arrays
from winnow.timeline.facts import Facts, Stream

_FORMAT = 1
"""Of these files. A change needs code that reads each earlier one."""


class DamagedFile(UserError):
    """A file that winnow did not write, or that is no longer whole."""


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write, which then takes the file's place whole or not at all."""
    draft = path.with_name(f".{path.stem}.{os.getpid()}{path.suffix}")
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_file(path: Path, header: dict[str, Any], parts: Mapping[str, bytes]) -> None:
    """Write plain data, and parts that `packed_facts` and `packed_memory` made."""
    with replacing(path) as draft:
        draft.write_bytes(_nest(header | {"winnow_format": _FORMAT}, parts))


def read_file(path: Path) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Undo `write_file`. Raises UserError for any other file."""
    try:
        header, parts = _unnest(path.read_bytes())
        written_as = header.pop("winnow_format")
    except (SafetensorError, KeyError, ValueError):
        raise DamagedFile(f"{path} is not a whole file of winnow's.") from None
    if written_as > _FORMAT:
        raise UserError(f"A newer winnow wrote {path}. Upgrade this one.")
    return header, parts


def packed_facts(piece: Piece) -> bytes:
    """Each stream's arrays."""
    arrays: Arrays = {}
    for number, facts in enumerate(piece.values()):
        arrays |= {f"{number}/{name}": column for name, column in facts.columns.items()}
        arrays |= {f"{number}/{n}": values for n, values in enumerate(facts.values.values())}
    return pack({"streams": [[*s, list(facts.values)] for s, facts in piece.items()]}, arrays)


def unpacked_facts(body: bytes) -> dict[Stream, Facts]:
    """Undo `packed_facts`."""
    header, arrays = unpack(body)
    return {
        Stream(topic, name): Facts(
            **{column: arrays[f"{number}/{column}"] for column in Facts.empty().columns},
            values={field: arrays[f"{number}/{n}"] for n, field in enumerate(fields)},
        )
        for number, (topic, name, fields) in enumerate(header["streams"])
    }


def packed_memory(memory: Memory) -> bytes:
    """Its values are packed just as the store packs them."""
    header = {
        "reached": memory.reached,
        "state": [[key.type.stored_as, *key[1:]] for key in memory.state],
        "cursors": list(memory.cursors.values()),
        "open": list(memory.open),
        **{
            field: {name: [m.model_dump_json() for m in own] for name, own in messages.items()}
            for field, messages in (("forecasts", memory.forecasts), ("scores", memory.scores))
        },
    }
    values = (*memory.state.values(), *memory.open.values())
    return _nest(header, {str(number): packed(value) for number, value in enumerate(values)})


def unpacked_memory(body: bytes) -> Memory:
    """Undo `packed_memory`."""
    header, parts = _unnest(body)
    bodies = (parts[str(number)] for number in range(len(parts)))
    keys = [Key(LEARNT[name], *rest) for name, *rest in header["state"]]
    cursors = [Cursor(task, done, n, Seen(*seen)) for task, done, n, seen, _ in header["cursors"]]
    return Memory(
        header["reached"],
        State({key: unpacked(key.type, next(bodies)) for key in keys}),
        Cursors({cursor.task: cursor for cursor in cursors}),
        {OpenForecast(*one): unpacked(SentFigures, next(bodies)) for one in header["open"]},
        {
            n: tuple(map(Forecast.model_validate_json, own))
            for n, own in header["forecasts"].items()
        },
        {n: tuple(map(Score.model_validate_json, own)) for n, own in header["scores"].items()},
    )


def _nest(header: dict[str, Any], parts: Mapping[str, bytes]) -> bytes:
    return pack(header, {name: np.frombuffer(body, np.uint8) for name, body in parts.items()})


def _unnest(body: bytes) -> tuple[dict[str, Any], dict[str, bytes]]:
    header, arrays = unpack(body)
    return header, {name: array.tobytes() for name, array in arrays.items()}
