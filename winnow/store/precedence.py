"""Find the facts that must not be sent again, late."""

from collections.abc import Sequence

from sqlalchemy import Engine

from winnow.store.database import reading
from winnow.store.held import read_versions, subject_of
from winnow.store.stream_states import read_states
from winnow.timeline.facts import Fact


def not_overtaken(engine: Engine, late: Sequence[Fact]) -> list[Fact]:
    """Without those that the store has a newer version of, known at the same moment.

    One whose time of sending is not known might override anything, so any version is newer.
    """
    with reading(engine) as connection:
        states = read_states(connection, {fact.stream for fact in late})
        subjects = [subject_of(fact) for fact in late if fact.stream in states]
        held = read_versions(connection, states, subjects)

    def overtakes(version: Fact, fact: Fact) -> bool:
        is_newer = version.available_at == fact.available_at and version.sent_ms >= fact.sent_ms
        return (is_newer or not fact.sent_ms) and version.values.keys() >= fact.values.keys()

    return [f for f in late if not any(overtakes(v, f) for v in held.get(subject_of(f), ()))]
