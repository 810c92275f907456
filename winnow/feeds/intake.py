"""Check messages, and work out when each was known."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from pydantic import ValidationError
from pydantic_core import from_json, to_json

from winnow.feeds.timing import published_at, seconds
from winnow.models.kind import Kind
from winnow.models.kinds import KINDS
from winnow.schemas.durations import DAY, AfterPeriod, OnDay
from winnow.schemas.errors import complaint
from winnow.schemas.inputs import LONGEST_RESTRICTION, MESSAGES, Availability, Driver, Reading
from winnow.schemas.outputs import DeadLetter, message_id, moment
from winnow.schemas.series import Series, did_you_mean
from winnow.schemas.settings import Settings
from winnow.timeline.facts import Fact, RefusedReading, Stream
from winnow.timeline.grid import Grid

_NOT_VALUES = {"series", "start", "available_at", "part"}
_ITEMS_BITS = 22
_YEAR_1900, _YEAR_1971, _YEAR_2070 = -2_208_988_800, 31_536_000, 3_155_760_000


class Origin(NamedTuple):
    """Where a message came from. Only a Kafka record has a time of sending."""

    where: str
    position: int
    sent_ms: int = 0


@dataclass(frozen=True)
class _Known:
    """A configured series, with what each of its messages needs looked up once."""

    series: Series
    kind: Kind
    stream: Stream
    grid: Grid
    zone: ZoneInfo
    publication: OnDay | AfterPeriod

    @classmethod
    def of(cls, series: Series) -> "_Known":
        kind = KINDS[series.kind]
        stream = Stream(kind.topic, series.name)
        return cls(
            series,
            kind,
            stream,
            Grid.of(series),
            ZoneInfo(series.timezone),
            kind.publication(series),
        )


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
            if isinstance(message, Availability):
                return self._availability(message, origin)
            return self._reading(topic, message, origin)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            reason = f"{'.'.join(map(str, error['loc']))} {complaint(error)}"
        except (ValueError, OverflowError) as error:
            reason = str(error)
        name = item.get("series") if isinstance(item, dict) else None
        series = name if isinstance(name, str) and name in self._series else None
        return dead_letter(topic, origin, reason, to_json(item).decode(), series)

    def _known(self, name: str) -> _Known:
        known = self._series.get(name)
        if known is None:
            hint = did_you_mean(name, self._series)
            raise ValueError(f"the settings have no series {name!r}.{hint}")
        return known

    def _reading(self, topic: str, message: Reading, origin: Origin) -> Fact | DeadLetter:
        known, values = self._known(message.series), vars(message)
        if known.stream.topic != topic:
            raise ValueError(f"{message.series} is read from the topic {known.stream.topic}")
        start, part = seconds(message.start, known.zone), values.get("part") or ""
        _check_time("start", start, by_the_month=bool(known.grid.months))
        if known.grid.months and start - known.grid.floor(start) >= DAY:
            raise ValueError(f"start should be the first day of its period, in {known.zone} time")
        if part and known.series.parts is None:
            raise ValueError(f"it has a part, so set series.{message.series}.parts to their number")
        if message.available_at is not None:
            available_at = _stated(message.available_at, known.zone)
        else:
            published = published_at(known.grid, known.publication, start)
            if published > start and 0 < origin.sent_ms // 1000 < start - 7 * DAY:
                raise ValueError("start is over a week after the reading was sent")
            available_at = _known_at(published, origin)
        values = {k: float(v) for k, v in values.items() if v is not None and k not in _NOT_VALUES}
        fact = Fact(
            known.stream, start, available_at, values, 0, part, origin.sent_ms, origin.position
        )
        reason = known.kind.refusal(known.series, start, values.get(known.kind.field, 0), part)
        if reason is None:
            return fact
        letter = dead_letter(topic, origin, reason, message.model_dump_json(), message.series)
        return RefusedReading(**vars(letter), mark=fact._replace(values={"refused": 1.0}))

    def _availability(self, message: Availability, origin: Origin) -> Fact:
        known = self._known(message.series)
        if known.series.capacity_mw is None:
            raise ValueError(f"{message.series} has no capacity, so availability does not apply")
        start, end = seconds(message.start, known.zone), seconds(message.end, known.zone)
        _check_time("start", start)
        if not start < end <= start + LONGEST_RESTRICTION:
            raise ValueError("end should be after start, and at most two years after")
        if reason := known.kind.refusal(known.series, start, message.available_mw, ""):
            raise ValueError(reason.replace("power_mw", "available_mw"))
        if message.available_at is not None:
            available_at = _stated(message.available_at, known.zone)
        else:
            available_at = _known_at(start, origin)
        limit = {"end": end, "available_mw": message.available_mw}
        values = limit | {"curtailment": float(message.reason == "curtailment")}
        stream = Stream("availability", message.series)
        return Fact(
            stream, start, available_at, values, 0, message.reason, origin.sent_ms, origin.position
        )

    def _driver(self, topic: str, message: Driver, origin: Origin) -> Fact:
        if message.source not in self._sources:
            hint = did_you_mean(message.source, self._sources)
            raise ValueError(f"no series has {message.source!r} among its drivers.{hint}")
        time, issued_at = seconds(message.time, None), seconds(message.issued_at, None)
        _check_time("time", time, by_the_month=topic == "indicators")
        _check_time("issued_at", issued_at, by_the_month=topic == "indicators")
        if message.available_at is not None:
            available_at = _stated(message.available_at, None)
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


def _check_time(name: str, time: int, by_the_month: bool = False) -> None:
    """A stamp of zero reads as 1970, which only monthly and yearly records reach back to."""
    if not (_YEAR_1900 if by_the_month else _YEAR_1971) <= time < _YEAR_2070:
        raise ValueError(f"{name} is in {moment(time).year}, which cannot be. Is its clock unset?")


def _stated(available_at: datetime, zone: ZoneInfo | None) -> int:
    time = seconds(available_at, zone)
    _check_time("available_at", time, by_the_month=True)
    return time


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
