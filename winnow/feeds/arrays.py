"""The items of a message, which is one JSON object or an array of them."""

from typing import Any

from pydantic_core import from_json

from winnow.feeds.letters import Origin, dead_letter
from winnow.feeds.limits import ARRAY_ITEMS, MESSAGE_BYTES, RAW_CHARACTERS
from winnow.schemas.outputs import DeadLetter

ITEMS_BITS = 22


def items_of(
    topic: str, raw: bytes | None, origin: Origin
) -> list[tuple[Any, Origin]] | DeadLetter:
    """Each item with its place, or why the message as a whole cannot be taken."""
    if raw is None:
        return dead_letter(topic, origin, "the message has a null value", None)
    try:
        parsed = _parsed(raw)
    except ValueError as error:
        text = raw[: 4 * RAW_CHARACTERS + 4].decode(errors="backslashreplace")
        return dead_letter(topic, origin, str(error), text)
    first = origin.position << ITEMS_BITS
    if not isinstance(parsed, list):
        return [(parsed, Origin(origin.where, first, origin.sent_ms))]
    return [
        (item, Origin(f"{origin.where}, item {number + 1}", first + number, origin.sent_ms))
        for number, item in enumerate(parsed)
    ]


def _parsed(raw: bytes) -> Any:
    if len(raw) > MESSAGE_BYTES:
        raise ValueError(f"the message is over the limit of {MESSAGE_BYTES >> 20} MiB. Split it.")
    try:
        parsed = from_json(raw.removeprefix(b"\xef\xbb\xbf"))
    except ValueError as error:
        raise ValueError(f"not JSON: {error}") from None
    if isinstance(parsed, list) and len(parsed) > ARRAY_ITEMS:
        raise ValueError(f"the array is over the limit of {ARRAY_ITEMS:,} items. Split it.")
    return parsed
