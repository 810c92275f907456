"""Decode Kafka records: winnow's own input topics, and the user's `[[streams]]`."""

import logging
from base64 import b64encode
from collections.abc import Callable, Iterator
from typing import Any

from winnow.feeds.arrays import items_of, parsed_json, whole_letter
from winnow.feeds.intake import NOT_AN_OBJECT, Intake
from winnow.feeds.known_times import unstamped
from winnow.feeds.letters import Origin, as_raw, dead_letter
from winnow.feeds.limits import KEPT_BYTES
from winnow.feeds.local_clock import LocalClock, read_record
from winnow.feeds.mapping.availability import AvailabilityMapper
from winnow.feeds.mapping.drivers import DriverMapper
from winnow.feeds.mapping.layouts import Layout, ObjectLayout
from winnow.feeds.mapping.mapper import Mapper
from winnow.feeds.mapping.readings import ReadingMapper
from winnow.feeds.name_limits import TooManyNames
from winnow.feeds.registry import RegistryAway
from winnow.feeds.wire import Wire
from winnow.schemas.errors import UserError
from winnow.schemas.inputs import DRIVER_TOPICS, INPUT_TOPICS
from winnow.schemas.mapping import Mapping
from winnow.schemas.outputs import DeadLetter
from winnow.schemas.settings import Settings
from winnow.timeline.facts import Fact, RefusedReading

log = logging.getLogger(__name__)

FAULT_OF_WINNOW = "winnow failed on it"


def mapper_for(mapping: Mapping, layout: Layout, intake: Intake) -> Mapper:
    """The mapping, bound to a feed's columns. Raises ValueError if one is missing."""
    if mapping.topic in DRIVER_TOPICS:
        return DriverMapper(mapping, layout, intake)
    if mapping.topic == "availability":
        return AvailabilityMapper(mapping, layout, intake)
    return ReadingMapper(mapping, layout, intake)


class Records:
    """Knows each topic that a worker reads, by its name on the broker."""

    def __init__(self, settings: Settings) -> None:
        self._intake = Intake(settings)
        self._own = {settings.kafka.topic(name): name for name in INPUT_TOPICS}
        self._mappers: dict[str, list[Mapper]] = {}
        for feed in settings.streams:
            try:
                mapper = mapper_for(feed, ObjectLayout(), self._intake)
            except ValueError as error:
                raise UserError(f"[[streams]] from {feed.origin}: {error}.") from None
            self._mappers.setdefault(feed.origin, []).append(mapper)
        self._wires = {topic: Wire(settings, topic) for topic in self._mappers}
        self.topics = [*self._own, *self._mappers]

    def decode(
        self, topic: str, raw: bytes | None, origin: Origin, key: bytes | None = None
    ) -> list[Fact | DeadLetter]:
        """What a record says. No bytes make it raise. It raises RegistryAway, to be tried again."""
        if topic in self._own:
            return self._guarded(topic, raw, origin, parsed_json)
        wire = self._wires[topic]
        results = self._guarded(topic, raw, origin, lambda value: wire.parse(value, key))
        if len(results) == 1 and isinstance(letter := results[0], DeadLetter):
            _keep_bytes(letter, raw, key)
        return results

    def decode_letter(
        self, topic: str, raw: bytes | None, origin: Origin
    ) -> list[Fact | DeadLetter]:
        """The same for a dead letter's `raw`."""
        parse = self._wires[topic].parse_letter if topic in self._wires else parsed_json
        return self._guarded(topic, raw, origin, parse)

    def refused(self, topic: str, raw: bytes | None, origin: Origin, reason: str) -> DeadLetter:
        """The dead letter of a whole record."""
        return whole_letter(self._own.get(topic, topic), raw, origin, reason)

    def _guarded(
        self, topic: str, raw: bytes | None, origin: Origin, parse: Callable[[bytes], Any]
    ) -> list[Fact | DeadLetter]:
        try:
            with self._intake.names.one_record():
                results = self._read(topic, raw, origin, parse)
                seconds, rest = divmod(origin.sent_ms, 1000)
                # Some producers stamp a record with the time of its event, and not of its sending.
                facts = (r.mark if isinstance(r, RefusedReading) else r for r in results)
                is_believed = origin.received and origin.stamped
                if is_believed and not rest and any(_is_at(f, seconds) for f in facts):
                    return self._read(topic, raw, unstamped(origin), parse)
                return results
        except TooManyNames as error:
            return [self.refused(topic, raw, origin, str(error))]
        except RegistryAway:
            raise
        except Exception as error:
            log.exception("Could not decode %s", origin.where)
            return [self.refused(topic, raw, origin, f"{FAULT_OF_WINNOW}: {error!r}")]

    def _read(
        self, topic: str, raw: bytes | None, origin: Origin, parse: Callable[[bytes], Any]
    ) -> list[Fact | DeadLetter]:
        if topic in self._own:
            return list(self._intake.decode(self._own[topic], raw, origin))
        items = items_of(topic, raw, origin, parse)
        if isinstance(items, DeadLetter):
            return [items]

        def read(clock: LocalClock) -> list[Fact | DeadLetter]:
            return [result for item in items for result in self._mapped(topic, *item, clock)]

        return read_record(origin.sent_ms, read)

    def _mapped(
        self, topic: str, item: Any, origin: Origin, clock: LocalClock
    ) -> Iterator[Fact | DeadLetter]:
        """An item has one dead letter at the most, besides those that mark a reading."""
        if not isinstance(item, dict):
            yield dead_letter(topic, origin, NOT_AN_OBJECT, as_raw(item))
            return
        refused, lacking = False, [mapper.lacking(item) for mapper in self._mappers[topic]]
        if all(lacking):
            reason = f"it has no {lacking[0]!r}, which `where` names"
            yield dead_letter(topic, origin, reason, as_raw(item))
            return
        for mapper in self._mappers[topic]:
            try:
                results = mapper.take(item, origin, clock)
            except ValueError as error:
                results = [dead_letter(topic, origin, str(error), None)]
            for result in results:
                if isinstance(result, Fact):
                    yield result
                    continue
                letter = dead_letter(topic, origin, result.reason, as_raw(item), result.series)
                if isinstance(result, RefusedReading):
                    yield RefusedReading(**vars(letter), mark=result.mark)
                elif not refused:
                    yield letter
                refused = True


def _is_at(result: Fact | DeadLetter, time: int) -> bool:
    return isinstance(result, Fact) and result.time == time


def _keep_bytes(letter: DeadLetter, raw: bytes | None, key: bytes | None) -> None:
    """For a record with a key or a schema's id, which `raw` is not enough to take again."""
    if raw and (key or raw[0] == 0) and len(raw) + len(key or b"") <= KEPT_BYTES:
        letter.value_base64 = b64encode(raw).decode()
        letter.key_base64 = None if key is None else b64encode(key).decode()
