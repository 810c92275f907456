"""A typed value as bytes: its arrays in the safetensors format, and the rest as JSON among them."""

import json
from typing import Any, TypeVar

import numpy as np
import safetensors.numpy

from winnow.forecaster.state import Value
from winnow.timeline.arrays import Arrays

_HEADER = "__header__"
V = TypeVar("V", bound=Value)


def packed(value: Value) -> bytes:
    """A value has either fields that are arrays, or any number of them in the field `arrays`."""
    arrays = {name: field for name, field in value if isinstance(field, np.ndarray)}
    header = value.model_dump(mode="json", exclude={"arrays", *arrays})
    return pack(header, arrays | getattr(value, "arrays", {}))


def unpacked(type_: type[V], body: bytes) -> V:
    """Undo `packed`. Reading runs no code."""
    header, arrays = unpack(body)
    fields: dict[str, Any] = {"arrays": arrays} if "arrays" in type_.model_fields else arrays
    return type_.model_validate(header | fields)


def pack(header: dict[str, Any], arrays: Arrays) -> bytes:
    """Plain data and named arrays together."""
    text = np.frombuffer(json.dumps(header).encode(), np.uint8)
    contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    return safetensors.numpy.save(contiguous | {_HEADER: text})


def unpack(body: bytes) -> tuple[dict[str, Any], Arrays]:
    """Undo `pack`."""
    arrays = safetensors.numpy.load(body)
    return json.loads(arrays.pop(_HEADER).tobytes()), arrays
