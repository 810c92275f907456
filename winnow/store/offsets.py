"""How far ingest has read each partition. Kafka's own committed offsets are not relied on."""

from collections.abc import Mapping

from sqlalchemy import Connection, Engine, delete, select, update

from winnow.store.database import upsert
from winnow.store.tables import offsets, topics

Positions = dict[tuple[str, int], int]
"""The next offset of each topic and partition."""


def advance_offsets(
    connection: Connection, reached: Positions, identities: Mapping[str, str]
) -> bool:
    """Record how far ingest has come. A worker that lost its partition cannot move it back.

    False where the offsets were counted in a topic that has since been made again.
    """
    counted_in = select(topics).order_by(topics.c.name).with_for_update(read=True)
    known = connection.execute(counted_in).all() if identities else ()
    replaced = {name for name, identity in known if identities.get(name, identity) != identity}
    insert = upsert(connection, offsets)
    onward = insert.on_conflict_do_update(
        index_elements=["topic", "partition"],
        set_={"next": insert.excluded.next},
        where=insert.excluded.next > offsets.c.next,
    )
    for (topic, partition), offset in sorted(reached.items()):
        if topic not in replaced:
            connection.execute(onward, {"topic": topic, "partition": partition, "next": offset})
    return not replaced


class Offsets:
    """The positions that ingest has stored."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def read(self) -> Positions:
        """Where each partition is to be read from."""
        with self._engine.connect() as connection:
            return {(r.topic, r.partition): r.next for r in connection.execute(select(offsets))}

    def followed(self) -> list[str]:
        """The topics that have ever been read into this store."""
        with self._engine.connect() as connection:
            return list(connection.scalars(select(topics.c.name)))

    def follow(self, identities: Mapping[str, str]) -> None:
        """Forget the offsets of each topic that is not the one they were counted in.

        That is so where a topic was made again, or a backup is restored beside another cluster.
        """
        with self._engine.begin() as connection:
            known = {row.name: row.identity for row in connection.execute(select(topics))}
            for name, identity in sorted(identities.items()):
                if name not in known:
                    insert = upsert(connection, topics).on_conflict_do_nothing()
                    connection.execute(insert, {"name": name, "identity": identity})
                elif known[name] != identity:
                    stale = update(topics).filter_by(name=name, identity=known[name])
                    if connection.execute(stale.values(identity=identity)).rowcount:
                        connection.execute(delete(offsets).filter_by(topic=name))

    def forget(self, topic: str, partition: int) -> None:
        """Have a partition read again from its beginning."""
        one = (offsets.c.topic == topic) & (offsets.c.partition == partition)
        with self._engine.begin() as connection:
            connection.execute(delete(offsets).where(one))
