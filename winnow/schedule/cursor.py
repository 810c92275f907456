"""How far a task has come."""

from typing import NamedTuple

Firing = dict[str, dict[str, str]]
"""The message of each alert that is firing, by series and code."""


class Seen(NamedTuple):
    """What a step dealt with, apart from the clock. What does not concern its task is 0."""

    fingerprint: int = 0
    """For a routine task, the checksum of its settings."""
    backfills: int = 0
    """For a routine task, how often its inputs had had old facts."""
    batches: int = 0
    """For a task that news triggers, how many batches of facts had come."""


class Cursor(NamedTuple):
    """A task's last step."""

    task: str
    done: int
    """When that step fell due. Before the first, the second before the task began."""
    version: int = 0
    """How many steps the task has had."""
    seen: Seen = Seen()
    alerts: Firing = {}  # noqa: RUF012
