"""Decode Kafka records: winnow's own input topics, and the user's `[[streams]]`."""

import logging
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from winnow.feeds.arrays import Unreadable, items_of, parsed, parsed_json, whole_letter
from winnow.feeds.batch import Batch
from winnow.feeds.intake import Intake
from winnow.feeds.known_times import unstamped
from winnow.feeds.letters import Origin, Origins, as_raw, dead_letter
from winnow.feeds.limits import KEPT_BYTES
from winnow.feeds.local_clock import LocalClock, read_records
from winnow.feeds.mapping.availability import AvailabilityMapper
from winnow.feeds.mapping.counters import Counters
from winnow.feeds.mapping.drivers import DriverMapper
from winnow.feeds.mapping.layouts import Layout, ObjectLayout
from winnow.feeds.mapping.mapper import Mapper
from winnow.feeds.mapping.readings import ReadingMapper
from winnow.feeds.name_limits import TooManyNames
from winnow.feeds.own_messages import NOT_AN_OBJECT, take_messages
from winnow.feeds.registry import RegistryAway
from winnow.feeds.results import Results
from winnow.feeds.wire import Wire
from winnow.schemas.errors import UserError
from winnow.schemas.inputs import DRIVER_TOPICS, INPUT_TOPICS
from winnow.schemas.mapping import Mapping
from winnow.schemas.outputs import DeadLetter
from winnow.schemas.settings import Settings
from winnow.timeline.facts import Fact, RefusedReading

log = logging.getLogger(__name__)

FAULT_OF_WINNOW = "winnow failed on it"
_PIECES = 32

Said = list[Fact | DeadLetter]


class Record(NamedTuple):
    """One record of a topic."""

    raw: bytes | None
    origin: Origin
    key: bytes | None = None


def mapper_for(
    mapping: Mapping, layout: Layout, intake: Intake, counters: Counters | None = None
) -> Mapper:
    """The mapping, bound to a feed's columns. Raises ValueError if one is missing."""
    if mapping.topic in DRIVER_TOPICS:
        return DriverMapper(mapping, layout, intake)
    if mapping.topic == "availability":
        return AvailabilityMapper(mapping, layout, intake)
    return ReadingMapper(mapping, layout, intake, counters)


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
    ) -> Said:
        """What a record says. No bytes make it raise. It raises RegistryAway, to be tried again."""
        return next(self.decode_all(topic, [Record(raw, origin, key)]))

    def decode_all(
        self, topic: str, records: Sequence[Record], are_letters: bool = False
    ) -> Iterator[Said]:
        """The same for each in turn, and far quicker. No record changes what another says.

        Where they `are_letters`, each has the `raw` of a dead letter.
        """
        wire, messages, away = self._wires.get(topic), [], None
        parse = parsed_json if wire is None else wire.parse_letter
        for raw, origin, key in records:
            if wire and not are_letters:
                parse = partial(wire.parse, key=key)
            try:
                messages.append(parsed(raw, parse))
            except RegistryAway as error:
                away = error
                break
            except Exception as error:
                messages.append(Unreadable(raw, _fault(origin, error)))
        if read := records[: len(messages)]:
            for record, said in zip(read, self._guarded(topic, read, messages), strict=True):
                if wire and not are_letters and len(said) == 1 and not isinstance(said[0], Fact):
                    _keep_bytes(said[0], record.raw, record.key)
                yield said
        if away:
            raise away

    def refused(self, topic: str, raw: bytes | None, origin: Origin, reason: str) -> DeadLetter:
        """The dead letter of a whole record."""
        return whole_letter(self._own.get(topic, topic), raw, origin, reason)

    def _guarded(self, topic: str, records: Sequence[Record], messages: list[Any]) -> list[Said]:
        """Where one record spoils the batch, ever smaller pieces are read until it stands alone."""
        try:
            with self._intake.names.all_or_none():
                return self._dated(topic, [record.origin for record in records], messages)
        except Exception as error:
            if len(records) == 1:
                raw, origin, _ = records[0]
                reason = str(error) if isinstance(error, TooManyNames) else _fault(origin, error)
                return [[self.refused(topic, raw, origin, reason)]]
        size = -(-len(records) // _PIECES)
        pieces = (slice(first, first + size) for first in range(0, len(records), size))
        return [said for at in pieces for said in self._guarded(topic, records[at], messages[at])]

    def _dated(self, topic: str, origins: list[Origin], messages: list[Any]) -> list[Said]:
        """Some producers stamp a record with the time of its event, and not of its sending."""
        said = self._read(topic, origins, messages)
        if again := [n for n, origin in enumerate(origins) if _is_event_time(origin, said[n])]:
            anew = [unstamped(origins[n]) for n in again], [messages[n] for n in again]
            for n, results in zip(again, self._read(topic, *anew), strict=True):
                said[n] = results
        return said

    def _read(self, topic: str, origins: list[Origin], messages: list[Any]) -> list[Said]:
        def read(clock: LocalClock) -> list[Said]:
            batch, items = items_of(self._own.get(topic, topic), messages, Origins.of(origins))
            if topic in self._own:
                results = take_messages(self._intake, batch, items, clock).with_rows()
            else:
                results = self._mapped(batch, items, clock)
            said: list[Said] = [[] for _ in messages]
            record = batch.origins.record.tolist()
            for row, result in results:
                said[record[row]].append(result)
            return said

        return read_records(read)

    def _mapped(
        self, batch: Batch, items: list[Any], clock: LocalClock
    ) -> Iterator[tuple[int, Fact | DeadLetter]]:
        """An item has one dead letter at the most, besides those that mark a reading."""
        mappers = self._mappers[batch.topic]
        batch.refuse(np.array([not isinstance(item, dict) for item in items], bool), NOT_AN_OBJECT)
        lacks = np.ones(len(batch), bool)
        for mapper in mappers:
            lacks[lacks] = [bool(mapper.lacking(items[row])) for row in np.flatnonzero(lacks)]
        batch.refuse(
            lacks, lambda row: f"it has no {mappers[0].lacking(items[row])!r}, which `where` names"
        )
        by_row = defaultdict(list, {row: [one] for row, one in batch.results().with_rows()})
        refused = set()
        for mapper in mappers:
            own = Batch(mapper.topic, batch.origins, lambda _: None)
            own.drop(~batch.open)
            taken = map(Results.with_rows, mapper.take(own, items, clock))
            for row, result in chain.from_iterable(taken):
                if isinstance(result, Fact):
                    by_row[row].append(result)
                    continue
                origin, raw = batch.origins[row], as_raw(items[row])
                letter = dead_letter(batch.topic, origin, result.reason, raw, result.series)
                if isinstance(result, RefusedReading):
                    by_row[row].append(RefusedReading(**vars(letter), mark=result.mark))
                elif row not in refused:
                    by_row[row].append(letter)
                refused.add(row)
        return ((row, result) for row in sorted(by_row) for result in by_row[row])


def _fault(origin: Origin, error: Exception) -> str:
    log.exception("Could not decode %s", origin.where)
    return f"{FAULT_OF_WINNOW}: {error!r}"


def _is_event_time(origin: Origin, said: Said) -> bool:
    """Whether a stamp that has been believed is the very time that one of its facts is about."""
    if origin.sent_ms % 1000 or not (origin.received and origin.stamped):
        return False
    facts = (one.mark if isinstance(one, RefusedReading) else one for one in said)
    return any(isinstance(one, Fact) and one.time * 1000 == origin.sent_ms for one in facts)


def _keep_bytes(letter: DeadLetter, raw: bytes | None, key: bytes | None) -> None:
    """For a record with a key or a schema's id, which `raw` is not enough to take again."""
    if raw and (key or raw[0] == 0) and len(raw) + len(key or b"") <= KEPT_BYTES:
        letter.value_base64 = b64encode(raw).decode()
        letter.key_base64 = None if key is None else b64encode(key).decode()
