"""Share the series among the workers, by the partitions of a topic that carries nothing."""

from collections.abc import Callable, Mapping
from typing import Any
from zlib import crc32

from winnow.schedule.tasks import Task


class Shares:
    """Kafka gives each of its partitions to one worker, and to another when that one is gone.

    Two may both take a series for their own for a moment. Only the first commits a step.
    """

    def __init__(self, app: Any, topic: str) -> None:
        self._app, self._topic = app, topic
        app.agent(app.topic(topic), name="steps")(_stay_subscribed)

    def ours(self, partitions: Mapping[str, int]) -> Callable[[Task], bool]:
        """A test of whether a task's series is this worker's, given each topic's partitions."""
        held = {tp.partition for tp in self._app.consumer.assignment() if tp.topic == self._topic}
        count = partitions.get(self._topic, 1)
        return lambda task: crc32(task.series.name.encode()) % count in held


async def _stay_subscribed(stream: Any) -> None:
    async for _ in stream:
        pass
