"""Keep an eye on the topics and the group: one that is deleted or denied stops no other."""

from collections.abc import Collection

from winnow.schemas.errors import ServerAway, UserError
from winnow.schemas.inputs import INPUT_TOPICS
from winnow.schemas.outputs import OUTPUTS, Offers
from winnow.schemas.settings import Settings
from winnow.schemas.table import did_you_mean
from winnow.store.health import Trouble
from winnow.streams.admin import STEPS_TOPIC, Admin

MISSING, DENIED = "topic_missing", "topic_denied"


class TopicWatch:
    """With no `group`, as for a worker that only runs jobs, topics need only be described."""

    def __init__(self, admin: Admin, settings: Settings, group: str | None) -> None:
        kafka = settings.kafka
        self._admin, self._kafka, self._group = admin, kafka, group
        self._theirs = {stream.origin for stream in settings.streams}
        self._read = [*map(kafka.topic, (*INPUT_TOPICS, STEPS_TOPIC)), *sorted(self._theirs)]
        self._has_offers = any(series.offer for series in settings.series.values())
        self._written = [
            kafka.topic(n) for n in OUTPUTS if self._has_offers or n != Offers.topic_name
        ]
        self.readable: dict[str, str] = {}
        """Kafka's id of each topic that the worker reads, and can."""
        self.partitions: dict[str, int] = {}
        """How many each of those has."""
        self.troubles: list[Trouble] = []
        self.sees_all = group is not None
        """Whether it checks every right that any worker needs."""

    def look(self) -> None:
        """Make winnow's own topics again if need be. Raises UserError where the group is denied."""
        if self._group is not None:
            self._admin.require_group(self._group)
        names, not_made = list(dict.fromkeys([*self._read, *self._written])), ""
        found = self._admin.describe(names)
        if set(names) - self._theirs - found.keys():
            try:
                self._admin.ensure_topics(self._has_offers)
            except ServerAway:
                raise
            except UserError as refusal:
                not_made = str(refusal)
            found = self._admin.describe(names)
        troubles, readable = [], {}
        for name in names:
            if name not in found:
                troubles.append(Trouble(MISSING, name, self._missing(name, not_made)))
                continue
            needs = [
                "DESCRIBE",
                *["READ"] * (name in self._read),
                *["WRITE"] * (name in self._written),
            ]
            lacks = [
                need for need in needs[: None if self.sees_all else 1] if not found[name].may(need)
            ]
            if lacks:
                cause = f"Kafka denies {' and '.join(lacks)} on the topic {name}. Check its ACLs."
                troubles.append(Trouble(DENIED, name, cause))
            elif name in self._read:
                readable[name] = found[name].identity
        self.readable, self.troubles = readable, troubles
        self.partitions = {name: len(found[name].partitions) for name in readable}

    def require(self, once_there: Collection[str]) -> None:
        """At a start, a trouble is the user's to mend, unless a topic that was read has gone."""
        for trouble in self.troubles:
            if trouble.code == DENIED or trouble.subject not in once_there:
                raise UserError(trouble.cause)

    def _missing(self, name: str, not_made: str) -> str:
        cause = f"Kafka at {self._kafka.bootstrap} has no topic {name!r}."
        if name not in self._theirs:
            return f"{cause} {not_made}"
        hint = did_you_mean(name, self._admin.topic_names())
        return f"{cause} Create it, or correct `from` under [[streams]].{hint}"
