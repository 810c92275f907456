"""Create winnow's topics, and ask the broker how far they reach."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition
from kafka.errors import KafkaError, TopicAlreadyExistsError

from winnow.schemas.errors import UserError
from winnow.schemas.inputs import INPUT_TOPICS
from winnow.schemas.outputs import OUTPUTS
from winnow.schemas.series import did_you_mean
from winnow.schemas.settings import Kafka
from winnow.store.offsets import Positions

STEPS_TOPIC = "steps"
LARGEST_RECORD_BYTES = 16 << 20
_LATEST, _EARLIEST = -1, -2


class BrokerAway(UserError):
    """Kafka did not answer."""


def client_options(kafka: Kafka) -> dict[str, Any]:
    """What each kafka-python client is given."""
    return {"bootstrap_servers": kafka.bootstrap.split(","), "bootstrap_timeout_ms": 5000}


@contextmanager
def reaching(kafka: Kafka) -> Iterator[None]:
    """Put a failure of the broker into words."""
    try:
        yield
    except KafkaError as error:
        raise BrokerAway(
            f"Kafka at {kafka.bootstrap} failed: {error}. Is it running? Check kafka.bootstrap."
        ) from None


class Admin:
    """One connection for the questions that a worker keeps asking."""

    def __init__(self, kafka: Kafka) -> None:
        self._kafka = kafka
        with reaching(kafka):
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
            topics = {topic: self._options(name) for topic, name in missing.items()}
            answer = self._client.create_topics(topics, raise_errors=False)
            for topic in answer["topics"]:
                # Another worker may have been quicker.
                if topic["error_code"] not in (0, TopicAlreadyExistsError.errno):
                    raise UserError(
                        f"Kafka would not create {topic['name']}: {topic['error_message']}"
                    )
            self._client.wait_for_topics(list(missing))

    def extents(self, topics: Iterable[str]) -> tuple[Positions, Positions]:
        """The first offset that each partition still holds, and the next that it will give."""
        with reaching(self._kafka):
            partitions = [
                TopicPartition(topic["name"], partition["partition_index"])
                for topic in self._client.describe_topics(list(topics))
                for partition in topic["partitions"]
            ]
            first, end = (
                self._client.list_partition_offsets(dict.fromkeys(partitions, edge))
                for edge in (_EARLIEST, _LATEST)
            )
        return {p: at.offset for p, at in first.items()}, {p: at.offset for p, at in end.items()}

    def holds_records(self, partition: tuple[str, int], first: int, end: int) -> bool:
        """False only where those offsets are sure to hold nothing but transaction markers."""
        place = TopicPartition(*partition)
        with reaching(self._kafka), closing(KafkaConsumer(**client_options(self._kafka))) as reader:
            reader.assign([place])
            reader.seek(place, first)
            return bool(reader.poll(timeout_ms=1500, max_records=1)) or reader.position(place) < end

    def _options(self, name: str) -> dict[str, Any]:
        configs = {"max.message.bytes": str(LARGEST_RECORD_BYTES)}
        if name == STEPS_TOPIC:
            configs |= {"retention.ms": "3600000", "segment.ms": "3600000"}
        return {"num_partitions": self._kafka.partitions, "configs": configs}
