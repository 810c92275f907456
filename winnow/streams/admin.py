"""Create winnow's topics, and ask the broker how far they reach."""

from collections.abc import Iterable
from contextlib import closing
from typing import Any, NamedTuple

from kafka import KafkaAdminClient, TopicPartition
from kafka.errors import TopicAlreadyExistsError, UnknownTopicOrPartitionError, for_code

from winnow.schemas.errors import UserError
from winnow.schemas.inputs import INPUT_TOPICS
from winnow.schemas.outputs import OUTPUTS
from winnow.schemas.series import did_you_mean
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

    def require_topics(self, names: Iterable[str]) -> None:
        """Refuse to go on without a topic of the user's own, which is not winnow's to create."""
        with reaching(self._kafka):
            existing = set(self._client.list_topics())
        for name in names:
            if name not in existing:
                raise UserError(
                    f"Kafka at {self._kafka.bootstrap} has no topic {name!r}. "
                    f"Create it, or correct `from` under [[streams]].{did_you_mean(name, existing)}"
                )

    def ensure_topics(self) -> None:
        """Create the topics that are missing or, where that is switched off, name them."""
        kafka = self._kafka
        with reaching(kafka):
            existing = set(self._client.list_topics())
            names = (*INPUT_TOPICS, *OUTPUTS, STEPS_TOPIC)
            missing = {
                kafka.topic(name): name for name in names if kafka.topic(name) not in existing
            }
            if missing and not kafka.create_topics:
                raise UserError(
                    f"These topics do not exist: {', '.join(missing)}. "
                    "Create them, or set kafka.create_topics = true."
                )
            if not missing:
                return
            brokers = len(self._client.describe_cluster()["brokers"])
            copies = kafka.replication or min(_SAFE_COPIES, brokers)
            topics = {topic: self._options(name, copies) for topic, name in missing.items()}
            for topic in self._client.create_topics(topics, raise_errors=False)["topics"]:
                # Another worker may have been quicker.
                if topic["error_code"] not in (0, TopicAlreadyExistsError.errno):
                    raise UserError(
                        f"Kafka would not create {topic['name']}: {topic['error_message']} "
                        "Check kafka.replication and kafka.partitions."
                    )
            self._client.wait_for_topics(list(missing))

    def extents(self, topics: Iterable[str]) -> Extents:
        """How far these topics reach."""
        with reaching(self._kafka):
            found = self._client.describe_topics(list(topics))
            found = [t for t in found if t["error_code"] != UnknownTopicOrPartitionError.errno]
            for topic in found:
                if topic["error_code"]:
                    raise for_code(topic["error_code"])(topic["name"])
            places = [
                TopicPartition(topic["name"], partition["partition_index"])
                for topic in found
                for partition in topic["partitions"]
            ]
            firsts, ends = (self._offsets(places, edge) for edge in (_EARLIEST, _LATEST))
        return Extents(firsts, ends, {t["name"]: str(t.get("topic_id")) for t in found})

    def holds_records(self, partition: tuple[str, int], first: int, end: int) -> bool:
        """False only where those offsets surely hold nothing but markers and aborted records."""
        place = TopicPartition(*partition)
        with reaching(self._kafka), closing(reader(self._kafka)) as consumer:
            consumer.assign([place])
            consumer.seek(place, first)
            found = consumer.poll(timeout_ms=1500, max_records=1)
            return bool(found) or consumer.position(place, timeout_ms=1500) < end

    def _offsets(self, places: list[Any], edge: int) -> Positions:
        answer = self._client.list_partition_offsets(dict.fromkeys(places, edge), _COMMITTED)
        return {place: at.offset for place, at in answer.items()}

    def _options(self, name: str, copies: int) -> dict[str, Any]:
        seconds = self._kafka.retention
        configs = {
            "max.message.bytes": LARGEST_RECORD_BYTES,
            "retention.ms": -1 if seconds is None else 1000 * seconds,
            # An acknowledged record survives the loss of one broker, and writing goes on.
            "min.insync.replicas": 2 if copies >= _SAFE_COPIES else 1,
        }
        if name == STEPS_TOPIC:
            configs |= {"retention.ms": 3_600_000, "segment.ms": 3_600_000}
        return {
            "num_partitions": self._kafka.partitions,
            "replication_factor": copies,
            "configs": {setting: str(value) for setting, value in configs.items()},
        }
