"""Decode Kafka records: winnow's own input topics, and the user's `[[streams]]`."""

from collections.abc import Iterator
from typing import Any

from winnow.feeds.arrays import items_of
from winnow.feeds.intake import NOT_AN_OBJECT, Intake
from winnow.feeds.letters import Origin, as_raw, dead_letter
from winnow.feeds.local_clock import LocalClock, read_record
from winnow.feeds.mapping.availability import AvailabilityMapper
from winnow.feeds.mapping.drivers import DriverMapper
from winnow.feeds.mapping.layouts import Layout, ObjectLayout
from winnow.feeds.mapping.mapper import Mapper
from winnow.feeds.mapping.readings import ReadingMapper
from winnow.schemas.errors import UserError
from winnow.schemas.inputs import DRIVER_TOPICS, INPUT_TOPICS
from winnow.schemas.mapping import Mapping
from winnow.schemas.outputs import DeadLetter
from winnow.schemas.settings import Settings
from winnow.timeline.facts import Fact, RefusedReading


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
        self.topics = [*self._own, *self._mappers]

    def decode(self, topic: str, raw: bytes | None, origin: Origin) -> list[Fact | DeadLetter]:
        """What a record says. No bytes make it raise."""
        if topic in self._own:
            return list(self._intake.decode(self._own[topic], raw, origin))
        items = items_of(topic, raw, origin)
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
        refused = False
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
