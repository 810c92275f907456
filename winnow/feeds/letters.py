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
    """Its stamp if that is believable, and else when it was read."""
    received: int = 0
    """When it was read, in seconds. 0 in a replay, where nothing lies in the future."""
    not_before: int = 0
    """When ingest had last caught up without it."""
    stamped: bool = True
    """False where its stamp is not believable."""


def dead_letter(
    topic: str, origin: Origin, reason: str, raw: str | None, series: str | None = None
) -> DeadLetter:
    """A dead letter whose id is the same whenever one message is refused for one reason."""
    reason = reason[:_REASON_CHARACTERS].encode(errors="backslashreplace").decode()
    sent_ms = origin.sent_ms
    if raw is not None and len(raw) > RAW_CHARACTERS:
        raw, reason = raw[:RAW_CHARACTERS], f"{reason} (raw is cut short)"
    return DeadLetter(
        id=message_id("dead-letter", topic, origin.where, sent_ms, reason, raw),
        series=series,
        issued_at=moment(sent_ms // 1000) if sent_ms > 0 else None,
        topic=topic,
        where=origin.where.encode(errors="backslashreplace").decode(),
        reason=reason,
        raw=raw,
    )


def as_raw(item: Any) -> str:
    """A parsed message as JSON again."""
    return to_json(item).decode()
