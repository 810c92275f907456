"""Check messages, and work out when each was known."""

from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from pydantic import ValidationError

from winnow.feeds.arrays import items_of
from winnow.feeds.known_times import (
    ANY_TIME_ZONE,
    YEAR_1971,
    YEAR_2070,
    check_exists,
    check_time,
    edge_of_notice,
    is_backfill,
    known_at,
    likely_sent_ms,
    seconds,
    stated_time,
)
from winnow.feeds.letters import Origin, as_raw, dead_letter
from winnow.feeds.limits import SPARE_PART_NAMES, VALUE_NAMES
from winnow.feeds.local_clock import LocalClock, read_record, wall_seconds
from winnow.feeds.messages import as_message
from winnow.feeds.name_limits import NameCounts, check_value_names
from winnow.feeds.roster import Roster
from winnow.feeds.withdrawals import withdrawal
from winnow.schemas.durations import DAY, EVER, HOUR
from winnow.schemas.errors import complaint
from winnow.schemas.inputs import (
    DRIVER_TOPICS,
    LONGEST_RESTRICTION,
    MESSAGES,
    Availability,
    Driver,
    Reading,
    Withdrawal,
)
from winnow.schemas.outputs import DeadLetter
from winnow.schemas.settings import Settings
from winnow.timeline.facts import Fact, RefusedReading, Stream

NOT_AN_OBJECT = "a message should be a JSON object, or an array of them"
_NOT_VALUES = {"series", "start", "available_at", "part"}
_MONTH, _BETWEEN_ROUNDS = 30 * DAY, 7 * DAY
# Twice as quick as a named tuple's own constructor, which is written in Python.
_fact: Callable[[tuple[Any, ...]], Fact] = partial(tuple.__new__, Fact)


class Intake:
    """Turns what a topic carries into facts, and what it cannot take into dead letters."""

    def __init__(self, settings: Settings) -> None:
        self.roster, self.names = Roster(settings), NameCounts()

    def decode(self, topic: str, raw: bytes | None, origin: Origin) -> Iterator[Fact | DeadLetter]:
        """One result for a JSON object, or for each item of an array. Raises TooManyNames."""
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
            if item.get("withdraw") is True:
                return withdrawal(self.roster, topic, Withdrawal.model_validate(item), origin)
            if topic in DRIVER_TOPICS and isinstance(item.get("values"), dict):
                check_value_names(item["values"])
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
            said = datetime.fromisoformat(stated) if stated else None
            return self._reading(topic, name, start, values, part, said, origin, delay)
        except (ValueError, OverflowError) as error:
            item = _unstated(Fact(Stream(topic, name), start, 0, values, 0, part))
            item |= {"available_at": stated} if stated else {}
            return self._letter(topic, item, origin, str(error))

    def _letter(self, topic: str, item: Any, origin: Origin, reason: str) -> DeadLetter:
        name = item.get("series") if isinstance(item, dict) else None
        series = name if isinstance(name, str) and name in self.roster.by_name else None
        return dead_letter(topic, origin, reason, as_raw(item), series)

    def _message(
        self, topic: str, message: Reading, origin: Origin, clock: LocalClock
    ) -> Fact | DeadLetter:
        name, fields = message.series, vars(message)
        known, part = self.roster.known(name), fields.get("part") or ""
        values = {k: float(v) for k, v in fields.items() if v is not None and k not in _NOT_VALUES}
        if message.start.tzinfo is None:
            wall, step = wall_seconds(message.start), min(known.step, HOUR)
            check_time("start", wall, by_the_month=True)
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
        known = self.roster.known(name)
        if known.stream.topic != topic:
            raise ValueError(f"{name} is read from the topic {known.stream.topic}")
        if not YEAR_1971 <= start < YEAR_2070:
            check_time("start", start, by_the_month=bool(known.months))
        if (
            known.months
            and not known.kind.schedule.instants
            and start - known.grid.floor(start) >= DAY
        ):
            raise ValueError(f"start should be the first day of its period, in {known.zone} time")
        if part and known.series.parts is None:
            raise ValueError(f"it has a part, so set series.{name}.parts to their number")
        published, earliest, latest_until = known.publication(start) + delay, -EVER, 0
        # What is measured, and not agreed or announced ahead.
        if published - delay > start and known.kind.field in values:
            check_exists("start", earliest := start, origin, ANY_TIME_ZONE)
        said = stated_time(stated, known.zone)
        available_at = known_at(published, origin, earliest, said)
        backfill = is_backfill(available_at, origin)
        if said is None and not delay and (known.months or known.kind.schedule.instants):
            latest_until = published + max(known.months * _MONTH, _BETWEEN_ROUNDS)
        if part:
            most = 2 * (known.series.parts or 0) + SPARE_PART_NAMES
            self.names.admit(known.stream, (part,), most, "parts")
        about = known.stream, start, available_at, values, 0, part
        sending = origin.sent_ms, origin.position, backfill, latest_until
        fact = _fact((*about, *sending, likely_sent_ms(available_at, origin), False, 0))
        reason = known.kind.quality.refusal(known.series, values.get(known.kind.field, 0), part)
        if reason is None:
            return fact
        raw = as_raw(as_message(fact) if stated or delay else _unstated(fact))
        letter = dead_letter(topic, origin, reason, raw, name)
        return RefusedReading(**vars(letter), mark=fact._replace(values={"refused": 1.0}))

    def _availability(self, message: Availability, origin: Origin, delay: int) -> Fact:
        known = self.roster.known(message.series)
        if known.series.capacity_mw is None:
            raise ValueError(f"{message.series} has no capacity, so availability does not apply")
        start, end = (edge_of_notice(time, known.zone) for time in (message.start, message.end))
        check_time("start", start)
        if not start < end <= start + LONGEST_RESTRICTION:
            raise ValueError("end should be after start, and at most two years after")
        if reason := known.kind.quality.refusal(known.series, message.available_mw, ""):
            raise ValueError(reason.replace("power_mw", "available_mw"))
        stated = stated_time(message.available_at, known.zone)
        available_at = known_at(start + delay, origin, stated=stated)
        limit = {"end": end, "available_mw": message.available_mw}
        values = limit | {"curtailment": float(message.reason == "curtailment")}
        about = Stream("availability", message.series), start, available_at, values, 0
        backfill = is_backfill(available_at, origin)
        return Fact(
            *about,
            message.reason,
            origin.sent_ms,
            origin.position,
            backfill,
            renews=stated is None and not backfill,
        )

    def _driver(self, topic: str, message: Driver, origin: Origin, delay: int) -> Fact:
        time, issued_at = seconds(message.time, None), seconds(message.issued_at, None)
        stated = stated_time(message.available_at, None)
        values = message.values
        return self.driver(topic, message.source, time, issued_at, values, origin, delay, stated)

    def driver(
        self,
        topic: str,
        source: str,
        time: int,
        issued_at: int,
        values: dict[str, float],
        origin: Origin,
        delay: int,
        stated: int | None = None,
    ) -> Fact:
        """The fact of weather or indicators whose figures are checked. Raises ValueError."""
        self.roster.check_source(source)
        if not YEAR_1971 <= issued_at <= time < YEAR_2070:
            check_time("time", time, topic == "indicators")
            check_time("issued_at", issued_at, topic == "indicators")
        check_exists("issued_at", issued_at, origin)
        self.names.admit(stream := Stream(topic, source), values, VALUE_NAMES, "names of values")
        available_at = known_at(issued_at + delay, origin, issued_at, stated)
        about, backfill = (stream, time, available_at, values), is_backfill(available_at, origin)
        sending = origin.sent_ms, origin.position, backfill, 0
        return _fact(
            (*about, issued_at, "", *sending, likely_sent_ms(available_at, origin), False, 0)
        )


def _unstated(fact: Fact) -> dict[str, Any]:
    message = as_message(fact)
    del message["available_at"]
    return message
