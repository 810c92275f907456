"""Check messages, and work out when each was known."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from pydantic import ValidationError
from pydantic_core import from_json, to_json

from winnow.feeds.timing import published_at, seconds
from winnow.models.kinds import KINDS
from winnow.schemas.durations import DAY, AfterPeriod, OnDay
from winnow.schemas.errors import complaint
from winnow.schemas.inputs import MESSAGES, Driver, Reading
from winnow.schemas.outputs import DeadLetter, message_id, moment
from winnow.schemas.series import Series, did_you_mean
from winnow.schemas.settings import Settings
from winnow.timeline.facts import Fact, Stream
from winnow.timeline.grid import Grid

_NOT_VALUES = {"series", "start", "available_at"}
_ITEMS_BITS = 22


class Origin(NamedTuple):
    """Where a message came from. Only a Kafka record has a time of sending."""

    where: str
    position: int
    sent_ms: int = 0


@dataclass(frozen=True)
class _Known:
    """A configured series, with what each of its messages needs looked up once."""

    stream: Stream
    grid: Grid
    zone: ZoneInfo
    publication: OnDay | AfterPeriod

    @classmethod
    def of(cls, series: Series) -> "_Known":
        kind = KINDS[series.kind]
        stream = Stream(kind.topic, series.name)
        return cls(stream, Grid.of(series), ZoneInfo(series.timezone), kind.publication(series))


class Intake:
    """Turns what a topic carries into facts, and what it cannot take into dead letters."""

    def __init__(self, settings: Settings) -> None:
        self._series = {name: _Known.of(series) for name, series in settings.series.items()}
        self._sources = {source for series in settings.series.values() for source in series.sources}

    def decode(self, topic: str, raw: bytes | None, origin: Origin) -> Iterator[Fact | DeadLetter]:
        """One result for a JSON object, or for each item of an array. No bytes make it raise."""
        if raw is None:
            yield dead_letter(topic, origin, "the message has a null value", None)
            return
        try:
            parsed = from_json(raw)
        except ValueError as error:
            text = raw.decode(errors="backslashreplace")
            yield dead_letter(topic, origin, f"not JSON: {error}", text)
            return
        first = origin.position << _ITEMS_BITS
        if not isinstance(parsed, list):
            yield self.take(topic, parsed, Origin(origin.where, first, origin.sent_ms))
            return
        for number, item in enumerate(parsed):
            where = f"{origin.where}, item {number + 1}"
            yield self.take(topic, item, Origin(where, first + number, origin.sent_ms))

    def take(self, topic: str, item: Any, origin: Origin) -> Fact | DeadLetter:
        """The fact in one parsed message, or the reason why it has none."""
        try:
            if not isinstance(item, dict):
                raise ValueError("a message should be a JSON object, or an array of them")
            message = MESSAGES[topic].model_validate(item)
            if isinstance(message, Driver):
                return self._driver(topic, message, origin)
            return self._reading(topic, message, origin)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            reason = f"{'.'.join(map(str, error['loc']))} {complaint(error)}"
        except (ValueError, OverflowError) as error:
            reason = str(error)
        name = item.get("series") if isinstance(item, dict) else None
        series = name if isinstance(name, str) and name in self._series else None
        return dead_letter(topic, origin, reason, to_json(item).decode(), series)

    def _reading(self, topic: str, message: Reading, origin: Origin) -> Fact:
        known = self._series.get(message.series)
        if known is None:
            hint = did_you_mean(message.series, self._series)
            raise ValueError(f"the settings have no series {message.series!r}.{hint}")
        if known.stream.topic != topic:
            raise ValueError(f"{message.series} is read from the topic {known.stream.topic}")
        start = seconds(message.start, known.zone)
        if message.available_at is not None:
            available_at = seconds(message.available_at, known.zone)
        else:
            available_at = _known_at(published_at(known.grid, known.publication, start), origin)
        values = {
            name: float(value)
            for name, value in vars(message).items()
            if value is not None and name not in _NOT_VALUES
        }
        return Fact(
            known.stream, start, available_at, values, 0, "", origin.sent_ms, origin.position
        )

    def _driver(self, topic: str, message: Driver, origin: Origin) -> Fact:
        if message.source not in self._sources:
            hint = did_you_mean(message.source, self._sources)
            raise ValueError(f"no series has {message.source!r} among its drivers.{hint}")
        time, issued_at = seconds(message.time, None), seconds(message.issued_at, None)
        if message.available_at is not None:
            available_at = seconds(message.available_at, None)
        else:
            available_at = _known_at(issued_at, origin)
        stream = Stream(topic, message.source)
        return Fact(
            stream,
            time,
            available_at,
            message.values,
            issued_at,
            "",
            origin.sent_ms,
            origin.position,
        )


def _known_at(published: int, origin: Origin) -> int:
    """When Kafka got it, unless that is so long after its publication that it is backfill."""
    sent = origin.sent_ms // 1000
    return sent if 0 < sent <= published + DAY else published


def dead_letter(
    topic: str, origin: Origin, reason: str, raw: str | None, series: str | None = None
) -> DeadLetter:
    """A dead letter whose id is the same whenever the same message is refused."""
    return DeadLetter(
        id=message_id("dead-letter", topic, origin.where, origin.sent_ms, raw),
        series=series,
        issued_at=moment(origin.sent_ms // 1000) if origin.sent_ms > 0 else None,
        topic=topic,
        where=origin.where,
        reason=reason,
        raw=raw,
    )
