"""The items of a message, which is one JSON object or an array of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from pydantic_core import from_json

from winnow.feeds.batch import Batch
from winnow.feeds.letters import Origin, Origins, as_raw, dead_letter
from winnow.feeds.limits import ARRAY_ITEMS, MESSAGE_BYTES, RAW_CHARACTERS
from winnow.schemas.outputs import DeadLetter
from winnow.timeline.facts import ITEMS_BITS


def check_size(raw: bytes) -> None:
    """Raises ValueError past the limit."""
    if len(raw) > MESSAGE_BYTES:
        raise ValueError(f"the message is over the limit of {MESSAGE_BYTES >> 20} MiB. Split it.")


def parsed_json(raw: bytes) -> Any:
    """Raises ValueError for what is not JSON, or is past a limit."""
    check_size(raw)
    try:
        return from_json(raw.removeprefix(b"\xef\xbb\xbf"))
    except ValueError as error:
        raise ValueError(f"not JSON: {error}") from None


@dataclass(frozen=True)
class Unreadable:
    """Stands for a message that cannot be taken as a whole."""

    raw: bytes | None
    reason: str


def parsed(raw: bytes | None, parse: Callable[[bytes], Any] = parsed_json) -> Any:
    """A message's one item, the list of its items, or Unreadable."""
    if raw is None:
        return Unreadable(raw, "the message has a null value")
    try:
        message = parse(raw)
        if isinstance(message, list) and len(message) > ARRAY_ITEMS:
            raise ValueError(f"the array is over the limit of {ARRAY_ITEMS:,} items. Split it.")
    except ValueError as error:
        return Unreadable(raw, str(error))
    return message


def items_of(topic: str, messages: Sequence[Any], origins: Origins) -> tuple[Batch, list[Any]]:
    """A row for each item of these `parsed` messages, and the items."""
    items: list[Any] = []
    for message in messages:
        items += message if isinstance(message, list) else (message,)
    counts = np.array([len(one) if isinstance(one, list) else 1 for one in messages], np.int64)
    owners = np.arange(len(messages)).repeat(counts)
    numbers = np.arange(len(items)) - (counts.cumsum() - counts)[owners]
    own = origins.take(owners)

    def where(row: int) -> str:
        is_in_array = isinstance(messages[owners[row]], list)
        return own.where(row) + f", item {numbers[row] + 1}" * is_in_array

    placed = replace(own, where=where, position=(own.position << ITEMS_BITS) + numbers)
    batch = Batch(topic, placed, lambda row: as_raw(items[row]))
    for row, item in enumerate(items):
        if type(item) is Unreadable:
            batch.settle(row, whole_letter(topic, item.raw, own[row], item.reason))
    return batch, items


def whole_letter(topic: str, raw: bytes | None, origin: Origin, reason: str) -> DeadLetter:
    """The dead letter of a message that is refused whole."""
    text = None if raw is None else raw[: 4 * RAW_CHARACTERS + 4].decode(errors="backslashreplace")
    return dead_letter(topic, origin, reason, text)
