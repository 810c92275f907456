"""Create winnow's topics, and ask the broker how far they reach."""

from collections.abc import Iterable
from contextlib import closing
from typing import Any, NamedTuple

from kafka import KafkaAdminClient, TopicPartition
from kafka.admin import MemberToRemove
from kafka.errors import (
    GroupAuthorizationFailedError,
    KafkaError,
    TopicAlreadyExistsError,
    TopicAuthorizationFailedError,
    UnknownTopicOrPartitionError,
    for_code,
)

from winnow.schemas.errors import UserError
from winnow.schemas.inputs import INPUT_TOPICS
from winnow.schemas.outputs import OUTPUTS, Offers
from winnow.schemas.settings import Kafka
from winnow.store.offsets import Positions
from winnow.streams.connection import (
    LARGEST_RECORD_BYTES,
    client_options,
    logging_in,
    reaching,
    reader,
)

STEPS_TOPIC = "steps"
_LATEST, _EARLIEST, _COMMITTED = -1, -2, 1
_SAFE_COPIES = 3
_RECORD_SIZES = (LARGEST_RECORD_BYTES, 8 << 20, 2 << 20, None)
"""A hosted broker refuses a topic for larger records than it allows. None takes its default."""


class Topic(NamedTuple):
    """A topic as one user sees it."""

    identity: str
    partitions: list[int]
    allowed: list[str] | None
    """None where the broker does not say."""

    def may(self, operation: str) -> bool:
        """Whether the user may READ, WRITE or DESCRIBE it."""
        return self.allowed is None or operation in self.allowed


class Extents(NamedTuple):
    """The first offset that each partition still holds, and the end of what is committed."""

    firsts: Positions
    ends: Positions
    identities: dict[str, str]
    """Kafka's id of each topic that exists. One that is made again gets another."""


class Admin:
    """One connection for the questions that a worker keeps asking."""

    def __init__(self, kafka: Kafka) -> None:
        self._kafka = kafka
        with logging_in(kafka):
            self._client = KafkaAdminClient(**client_options(kafka), request_timeout_ms=10_000)

    def close(self) -> None:
        """Let go of the broker."""
        self._client.close()

    def topic_names(self) -> list[str]:
        """All that this user may see."""
        with reaching(self._kafka):
            return self._client.list_topics()

    def describe(self, topics: Iterable[str]) -> dict[str, Topic]:
        """Those that exist, or whose existence this user may not know of."""
        with reaching(self._kafka):
            found = {}
            for topic in self._client.describe_topics(list(topics)):
                if topic["error_code"] == TopicAuthorizationFailedError.errno:
                    found[topic["name"]] = Topic("", [], [])
                elif not topic["error_code"]:
                    partitions = [part["partition_index"] for part in topic["partitions"]]
                    allowed = topic.get("authorized_operations") or None
                    found[topic["name"]] = Topic(str(topic.get("topic_id")), partitions, allowed)
                elif topic["error_code"] != UnknownTopicOrPartitionError.errno:
                    raise for_code(topic["error_code"])(topic["name"])
        return found

    def require_group(self, group: str) -> None:
        """Raises UserError where this user may not join it. Faust would try again without end."""
        try:
            allowed = self._client.describe_groups([group])[group].get("authorized_operations")
            if "READ" not in (allowed or ()):
                # Kafka tells no rights on a group that is yet to be made. To leave takes the same.
                self._client.remove_group_members(group, [MemberToRemove(member_id="nobody")])
        except GroupAuthorizationFailedError:
            raise UserError(f"Kafka denies READ on the group {group}. Check its ACLs.") from None
        except KafkaError:
            pass  # Its coordinator is away, which says nothing of the rights.

    def ensure_topics(self, with_offers: bool = False) -> None:
        """Create the topics that are missing or, where that is switched off, name them.

        That of offers is made with the others, but is missed only `with_offers`.
        """
        kafka = self._kafka
        names = {kafka.topic(name): name for name in (*INPUT_TOPICS, *OUTPUTS, STEPS_TOPIC)}
        existing = self.describe(names)
        missing = {topic: name for topic, name in names.items() if topic not in existing}
        if not any(with_offers or name != Offers.topic_name for name in missing.values()):
            return
        if not kafka.create_topics:
            raise UserError(
                f"These topics do not exist: {', '.join(missing)}. "
                "Create them, or set kafka.create_topics = true."
            )
        with reaching(kafka):
            brokers = len(self._client.describe_cluster()["brokers"])
            copies = kafka.replication or min(_SAFE_COPIES, brokers)
            for size in _RECORD_SIZES:
                topics = {
                    topic: self._options(name, copies, size) for topic, name in missing.items()
                }
                answers = self._client.create_topics(topics, raise_errors=False)["topics"]
                # Another worker may have been quicker.
                refused = [
                    a for a in answers if a["error_code"] not in (0, TopicAlreadyExistsError.errno)
                ]
                if not refused:
                    self._client.wait_for_topics(list(missing))
                    return
        denied = refused[0]["error_code"] == TopicAuthorizationFailedError.errno
        cure = (
            "Allow CREATE in its ACLs."
            if denied
            else "Check kafka.replication and kafka.partitions."
        )
        raise UserError(
            f"Kafka would not create {refused[0]['name']}: {refused[0]['error_message']} {cure}"
        )

    def extents(self, topics: Iterable[str]) -> Extents:
        """How far those of these topics reach that can be described."""
        found = {name: topic for name, topic in self.describe(topics).items() if topic.partitions}
        places = [
            TopicPartition(name, n) for name, topic in found.items() for n in topic.partitions
        ]
        with reaching(self._kafka):
            firsts, ends = (self._offsets(places, edge) for edge in (_EARLIEST, _LATEST))
        return Extents(firsts, ends, {name: topic.identity for name, topic in found.items()})

    def holds_records(self, partition: tuple[str, int], first: int, end: int) -> bool:
        """False only where those offsets surely hold nothing but markers and aborted records."""
        place = TopicPartition(*partition)
        with reaching(self._kafka), closing(reader(self._kafka)) as consumer:
            consumer.assign([place])
            consumer.seek(place, first)
            found = consumer.poll(timeout_ms=1500, max_records=1)
            return bool(found) or consumer.position(place, timeout_ms=1500) < end

    def _offsets(self, places: list[Any], edge: int) -> Positions:
        if not places:
            return {}
        answer = self._client.list_partition_offsets(dict.fromkeys(places, edge), _COMMITTED)
        return {place: at.offset for place, at in answer.items()}

    def _options(self, name: str, copies: int, size: int | None) -> dict[str, Any]:
        seconds = self._kafka.retention
        configs = {
            "max.message.bytes": size,
            "retention.ms": -1 if seconds is None else 1000 * seconds,
            # An acknowledged record survives the loss of one broker, and writing goes on.
            "min.insync.replicas": 2 if copies >= _SAFE_COPIES else 1,
        }
        if name == STEPS_TOPIC:
            configs |= {"retention.ms": 3_600_000, "segment.ms": 3_600_000}
        return {
            "num_partitions": self._kafka.partitions,
            "replication_factor": copies,
            "configs": {setting: str(value) for setting, value in configs.items() if value},
        }
