"""Find the facts that must not be sent again, late."""

from collections import defaultdict
from collections.abc import Sequence

from pydantic_core import from_json
from sqlalchemy import Engine, select

from winnow.store.tables import facts, streams
from winnow.timeline.facts import Fact

_AT_ONCE = 1000


def not_overtaken(engine: Engine, late: Sequence[Fact]) -> list[Fact]:
    """Without those that the store has a newer version of, known at the same moment.

    One whose time of sending is not known might override anything, so any version is newer.
    """
    held: dict[tuple[object, ...], list[tuple[int, int, set[str]]]] = defaultdict(list)
    query = select(streams.c.topic, streams.c.name, facts).where(facts.c.stream == streams.c.id)
    with engine.connect() as connection:
        for first in range(0, len(late), _AT_ONCE):
            batch = late[first : first + _AT_ONCE]
            named = streams.c.name.in_({fact.stream.name for fact in batch})
            timed = facts.c.time.in_({fact.time for fact in batch})
            for row in connection.execute(query.where(named, timed)):
                key = (row.topic, row.name, row.time, row.issued_at, row.part)
                held[key].append((row.available_at, row.sent_ms, set(from_json(row.body))))

    def overtaken(fact: Fact) -> bool:
        versions = held.get((*fact.stream, fact.time, fact.issued_at, fact.part))
        return any(
            (not fact.sent_ms or (known_at == fact.available_at and sent_ms >= fact.sent_ms))
            and names >= fact.values.keys()
            for known_at, sent_ms, names in versions or ()
        )

    return [fact for fact in late if not overtaken(fact)]
