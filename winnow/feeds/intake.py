"""Check messages, and work out when each was known."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import ValidationError

from winnow.feeds.arrays import items_of
from winnow.feeds.clock import LocalClock, read_record, wall_seconds
from winnow.feeds.headers import folded
from winnow.feeds.letters import Origin, as_raw, dead_letter
from winnow.feeds.messages import as_message
from winnow.feeds.timing import publication, seconds
from winnow.models.kind import Kind
from winnow.models.kinds import KINDS
from winnow.schemas.durations import DAY, HOUR
from winnow.schemas.errors import complaint
from winnow.schemas.inputs import LONGEST_RESTRICTION, MESSAGES, Availability, Driver, Reading
from winnow.schemas.outputs import DeadLetter, moment
from winnow.schemas.series import Series, did_you_mean
from winnow.schemas.settings import Settings
from winnow.timeline.facts import Fact, RefusedReading, Stream
from winnow.timeline.grid import Grid

__all__ = ["NOT_AN_OBJECT", "Intake", "Origin", "dead_letter"]

NOT_AN_OBJECT = "a message should be a JSON object, or an array of them"
_NOT_VALUES = {"series", "start", "available_at", "part"}
# Twice as quick as a named tuple's own constructor, which is written in Python.
_fact: Callable[[tuple[Any, ...]], Fact] = partial(tuple.__new__, Fact)
_YEAR_1900, _YEAR_1971, _YEAR_2070 = -2_208_988_800, 31_536_000, 3_155_760_000


@dataclass(frozen=True)
class _Known:
    """A configured series, with what each of its messages needs looked up once."""

    series: Series
    kind: Kind
    stream: Stream
    grid: Grid
    zone: ZoneInfo
    publication: Callable[[int], int]
    months: int
    step: int

    @classmethod
    def of(cls, series: Series) -> "_Known":
        kind = KINDS[series.kind]
        stream = Stream(kind.topic, series.name)
        grid, zone = Grid.of(series), ZoneInfo(series.timezone)
        published = publication(grid, kind.publication(series))
        return cls(series, kind, stream, grid, zone, published, grid.months, grid.step)


class Intake:
    """Turns what a topic carries into facts, and what it cannot take into dead letters."""

    def __init__(self, settings: Settings) -> None:
        self._series = {name: _Known.of(series) for name, series in settings.series.items()}
        self._sources = {
            source: known.zone
            for known in reversed(self._series.values())
            for source in known.series.sources
        }
        finer = {
            s for known in self._series.values() if known.months < 12 for s in known.series.sources
        }
        self._yearly = self._sources.keys() - finer

    def series(self, name: str) -> Series:
        """A series' settings. Raises ValueError if there are none."""
        return self._known(name).series

    def spelling(self, name: str) -> str:
        """A series' or source's name as the settings have it, where only case or spaces differ."""
        names = {*self._series, *self._sources}
        alike = [known for known in names if folded(known) == folded(name)]
        return alike[0] if len(alike) == 1 else name

    def is_yearly(self, source: str) -> bool:
        """Whether a source drives only yearly series."""
        return source in self._yearly

    def zone_of_source(self, source: str) -> ZoneInfo | None:
        """The time zone of the first series that a source drives."""
        return self._sources.get(source)

    def decode(self, topic: str, raw: bytes | None, origin: Origin) -> Iterator[Fact | DeadLetter]:
        """One result for a JSON object, or for each item of an array. No bytes make it raise."""
        items = items_of(topic, raw, origin)
        if isinstance(items, DeadLetter):
            yield items
        else:
            yield from read_record(
                origin.sent_ms, lambda clock: [self.take(topic, *item, clock) for item in items]
            )

    def take(
        self, topic: str, item: Any, origin: Origin, clock: LocalClock | None = None, delay: int = 0
    ) -> Fact | DeadLetter:
        """The fact in one parsed message, or the reason why it has none.

        `clock` has read the messages before it. `delay` is added to its time of publication.
        """
        try:
            if not isinstance(item, dict):
                raise ValueError(NOT_AN_OBJECT)
            message = MESSAGES[topic].model_validate(item)
            if isinstance(message, Driver):
                return self._driver(topic, message, origin, delay)
            if isinstance(message, Availability):
                return self._availability(message, origin, delay)
            if clock is None:
                return read_record(
                    origin.sent_ms, lambda new: self._message(topic, message, origin, new)
                )
            return self._message(topic, message, origin, clock)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            reason = f"{'.'.join(map(str, error['loc']))} {complaint(error)}"
        except (ValueError, OverflowError) as error:
            reason = str(error)
        if delay and isinstance(issued_at := item.get("issued_at"), datetime):
            item = {"available_at": issued_at + timedelta(seconds=delay)} | item
        return self._letter(topic, item, origin, reason)

    def mapped(
        self,
        topic: str,
        name: str,
        start: int,
        values: dict[str, float],
        part: str,
        stated: str | None,
        origin: Origin,
        delay: int,
    ) -> Fact | DeadLetter:
        """Like `take`, for a reading whose time and figures a mapping has already checked."""
        try:
            if part and (len(part) > 200 or "\0" in part):
                raise ValueError("part should be a name of at most 200 characters")
            known_at = datetime.fromisoformat(stated) if stated else None
            return self._reading(topic, name, start, values, part, known_at, origin, delay)
        except (ValueError, OverflowError) as error:
            item = _unstated(Fact(Stream(topic, name), start, 0, values, 0, part))
            item |= {"available_at": stated} if stated else {}
            return self._letter(topic, item, origin, str(error))

    def _letter(self, topic: str, item: Any, origin: Origin, reason: str) -> DeadLetter:
        name = item.get("series") if isinstance(item, dict) else None
        series = name if isinstance(name, str) and name in self._series else None
        return dead_letter(topic, origin, reason, as_raw(item), series)

    def _known(self, name: str) -> _Known:
        known = self._series.get(name)
        if known is None:
            hint = did_you_mean(name[:200], self._series)
            raise ValueError(f"the settings have no series {name[:200]!r}.{hint}")
        return known

    def _message(
        self, topic: str, message: Reading, origin: Origin, clock: LocalClock
    ) -> Fact | DeadLetter:
        name, fields = message.series, vars(message)
        known, part = self._known(name), fields.get("part") or ""
        values = {k: float(v) for k, v in fields.items() if v is not None and k not in _NOT_VALUES}
        if message.start.tzinfo is None:
            wall, step = wall_seconds(message.start), min(known.step, HOUR)
            _check_time("start", wall, by_the_month=True)
            start = clock.instant(wall, known.zone, (name, part), values, step)
        else:
            start = seconds(message.start, None)
        return self._reading(topic, name, start, values, part, message.available_at, origin, 0)

    def _reading(
        self,
        topic: str,
        name: str,
        start: int,
        values: dict[str, float],
        part: str,
        stated: datetime | None,
        origin: Origin,
        delay: int,
    ) -> Fact | DeadLetter:
        known = self._series.get(name) or self._known(name)
        _, position, sent_ms = origin
        if known.stream.topic != topic:
            raise ValueError(f"{name} is read from the topic {known.stream.topic}")
        if not _YEAR_1971 <= start < _YEAR_2070:
            _check_time("start", start, by_the_month=bool(known.months))
        if known.months and not known.kind.instants and start - known.grid.floor(start) >= DAY:
            raise ValueError(f"start should be the first day of its period, in {known.zone} time")
        if part and known.series.parts is None:
            raise ValueError(f"it has a part, so set series.{name}.parts to their number")
        if stated is not None:
            available_at = _stated(stated, known.zone)
        else:
            published = known.publication(start)
            if sent_ms and published > start and 0 < sent_ms // 1000 < start - 7 * DAY:
                raise ValueError("start is over a week after the reading was sent")
            available_at = _known_at(published + delay, origin) if sent_ms else published + delay
        fact = _fact((known.stream, start, available_at, values, 0, part, sent_ms, position))
        reason = known.kind.refusal(known.series, start, values.get(known.kind.field, 0), part)
        if reason is None:
            return fact
        raw = as_raw(as_message(fact) if stated or delay else _unstated(fact))
        letter = dead_letter(topic, origin, reason, raw, name)
        return RefusedReading(**vars(letter), mark=fact._replace(values={"refused": 1.0}))

    def _availability(self, message: Availability, origin: Origin, delay: int) -> Fact:
        known = self._known(message.series)
        if known.series.capacity_mw is None:
            raise ValueError(f"{message.series} has no capacity, so availability does not apply")
        start, end = (_edge(time, known.zone) for time in (message.start, message.end))
        _check_time("start", start)
        if not start < end <= start + LONGEST_RESTRICTION:
            raise ValueError("end should be after start, and at most two years after")
        if reason := known.kind.refusal(known.series, start, message.available_mw, ""):
            raise ValueError(reason.replace("power_mw", "available_mw"))
        if message.available_at is not None:
            available_at = _stated(message.available_at, known.zone)
        else:
            available_at = _known_at(start + delay, origin)
        limit = {"end": end, "available_mw": message.available_mw}
        values = limit | {"curtailment": float(message.reason == "curtailment")}
        stream = Stream("availability", message.series)
        return Fact(
            stream, start, available_at, values, 0, message.reason, origin.sent_ms, origin.position
        )

    def _driver(self, topic: str, message: Driver, origin: Origin, delay: int) -> Fact:
        time, issued_at = seconds(message.time, None), seconds(message.issued_at, None)
        fact = self.driver(topic, message.source, time, issued_at, message.values, origin, delay)
        if message.available_at is None:
            return fact
        return fact._replace(available_at=_stated(message.available_at, None))

    def driver(
        self,
        topic: str,
        source: str,
        time: int,
        issued_at: int,
        values: dict[str, float],
        origin: Origin,
        delay: int,
    ) -> Fact:
        """The fact of weather or indicators whose figures are checked. Raises ValueError."""
        if source not in self._sources:
            hint = did_you_mean(source, self._sources)
            raise ValueError(f"no series has {source!r} among its drivers.{hint}")
        if not _YEAR_1971 <= issued_at <= time < _YEAR_2070:
            _check_time("time", time, topic == "indicators")
            _check_time("issued_at", issued_at, topic == "indicators")
        available_at, (_, position, sent_ms) = _known_at(issued_at + delay, origin), origin
        stream = Stream(topic, source)
        return _fact((stream, time, available_at, values, issued_at, "", sent_ms, position))


def _check_time(name: str, time: int, by_the_month: bool = False) -> None:
    """A stamp of zero reads as 1970, which only monthly and yearly records reach back to."""
    if not (_YEAR_1900 if by_the_month else _YEAR_1971) <= time < _YEAR_2070:
        raise ValueError(f"{name} is in {moment(time).year}, which cannot be. Is its clock unset?")


def _edge(time: datetime, zone: ZoneInfo) -> int:
    """The start or end of a restriction. A repeated local time is its first pass."""
    if time.tzinfo is not None:
        return seconds(time, None)
    return LocalClock(in_order=False).instant(wall_seconds(time), zone, None, None, HOUR)


def _stated(available_at: datetime, zone: ZoneInfo | None) -> int:
    time = seconds(available_at, zone)
    _check_time("available_at", time, by_the_month=True)
    return time


def _known_at(published: int, origin: Origin) -> int:
    """When Kafka got it, unless that is so long after its publication that it is backfill."""
    sent = origin.sent_ms // 1000
    return sent if 0 < sent <= published + DAY else published


def _unstated(fact: Fact) -> dict[str, Any]:
    message = as_message(fact)
    del message["available_at"]
    return message
