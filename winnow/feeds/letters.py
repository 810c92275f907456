"""Where a message came from, and the dead letter for one that cannot be taken."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import to_json

from winnow.feeds.limits import RAW_CHARACTERS
from winnow.schemas.outputs import DeadLetter, message_id, moment
from winnow.timeline.arrays import Ints, Mask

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


@dataclass(frozen=True)
class Origins:
    """Where each row of a batch came from, with a column for each field of `Origin`."""

    where: Callable[[int], str]
    """Spelt only for the rows that are refused."""
    position: Ints
    sent_ms: Ints
    received: Ints
    not_before: Ints
    stamped: Mask
    record: Ints
    """Rows with one number here came together and in order, as a record's items or a file's do."""

    @classmethod
    def of(cls, origins: Sequence[Origin]) -> "Origins":
        """A row for each of these records."""
        where, *columns = zip(*origins, strict=True)
        position, sent_ms, received, not_before, stamped = np.array(columns, np.int64)
        times = sent_ms, received, not_before
        return cls(where.__getitem__, position, *times, stamped != 0, np.arange(len(where)))

    @classmethod
    def in_file(cls, where: Callable[[int], str], position: Ints, received: int = 0) -> "Origins":
        """Rows that no one has sent, and that are read in order at the time `received`."""
        zero = np.zeros(len(position), np.int64)
        return cls(where, position, zero, zero + received, zero, zero == 0, zero)

    def __len__(self) -> int:
        return len(self.position)

    def __getitem__(self, row: int) -> Origin:
        columns = (getattr(self, name) for name in Origin._fields[1:])
        return Origin(self.where(row), *(column.item(row) for column in columns))

    def take(self, rows: Ints) -> "Origins":
        """These rows, any of which may come more than once."""
        columns = {name: column[rows] for name, column in vars(self).items() if name != "where"}
        return Origins(lambda row: self.where(int(rows[row])), **columns)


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
