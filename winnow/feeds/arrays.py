"""The items of a message, which is one JSON object or an array of them."""

from collections.abc import Callable
from typing import Any

from pydantic_core import from_json

from winnow.feeds.letters import Origin, dead_letter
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


def items_of(
    topic: str, raw: bytes | None, origin: Origin, parse: Callable[[bytes], Any] = parsed_json
) -> list[tuple[Any, Origin]] | DeadLetter:
    """Each item with its place, or why the message as a whole cannot be taken."""
    if raw is None:
        return dead_letter(topic, origin, "the message has a null value", None)
    try:
        parsed = parse(raw)
        if isinstance(parsed, list) and len(parsed) > ARRAY_ITEMS:
            raise ValueError(f"the array is over the limit of {ARRAY_ITEMS:,} items. Split it.")
    except ValueError as error:
        return whole_letter(topic, raw, origin, str(error))
    where, first, *times = origin.where, origin.position << ITEMS_BITS, *origin[2:]
    if not isinstance(parsed, list):
        return [(parsed, tuple.__new__(Origin, (where, first, *times)))]
    return [
        (item, tuple.__new__(Origin, (f"{where}, item {number + 1}", first + number, *times)))
        for number, item in enumerate(parsed)
    ]


def whole_letter(topic: str, raw: bytes | None, origin: Origin, reason: str) -> DeadLetter:
    """The dead letter of a message that is refused whole."""
    text = None if raw is None else raw[: 4 * RAW_CHARACTERS + 4].decode(errors="backslashreplace")
    return dead_letter(topic, origin, reason, text)
