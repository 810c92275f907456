"""Where a message came from, and the dead letter for one that cannot be taken."""

from typing import Any, NamedTuple

from pydantic_core import to_json

from winnow.feeds.limits import RAW_CHARACTERS
from winnow.schemas.outputs import DeadLetter, message_id, moment

_REASON_CHARACTERS = 1000


class Origin(NamedTuple):
    """Where a message came from. Only a Kafka record has a time of sending."""

    where: str
    position: int
    sent_ms: int = 0


def dead_letter(
    topic: str, origin: Origin, reason: str, raw: str | None, series: str | None = None
) -> DeadLetter:
    """A dead letter whose id is the same whenever the same message is refused."""
    reason = reason[:_REASON_CHARACTERS]
    if raw is not None and len(raw) > RAW_CHARACTERS:
        raw, reason = raw[:RAW_CHARACTERS], f"{reason} (raw is cut short)"
    return DeadLetter(
        id=message_id("dead-letter", topic, origin.where, origin.sent_ms, raw),
        series=series,
        issued_at=moment(origin.sent_ms // 1000) if origin.sent_ms > 0 else None,
        topic=topic,
        where=origin.where.encode(errors="backslashreplace").decode(),
        reason=reason,
        raw=raw,
    )


def as_raw(item: Any) -> str:
    """A parsed message as JSON again."""
    return to_json(item).decode()
