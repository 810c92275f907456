"""Which clock a store runs on: the wall's, or a simulated one."""

import time
from typing import NamedTuple

from sqlalchemy import Engine, select, update

from winnow.schemas.errors import UserError
from winnow.schemas.outputs import stamp
from winnow.store.database import upsert
from winnow.store.offsets import Positions
from winnow.store.tables import clock


class Simulation(NamedTuple):
    """A span of simulated time, and the end offsets that ingest must reach first."""

    start: int
    end: int
    offsets: Positions


def simulation_end(engine: Engine) -> int | None:
    """The end of the span that the store simulates; None where it runs on the wall clock."""
    with engine.connect() as connection:
        simulation = connection.scalar(select(clock.c.simulation))
    return simulation[1] if simulation else None


def current_time(engine: Engine) -> int:
    """Now, by the store's clock. A simulation's stands at the end of its span."""
    end = simulation_end(engine)
    return int(time.time()) if end is None else end


def use_wall_clock(engine: Engine) -> None:
    """Mark the store as live. What a simulation has learnt stays in it."""
    with engine.begin() as connection:
        insert = upsert(connection, clock).values(id=1, simulation=None)
        connection.execute(
            insert.on_conflict_do_update(index_elements=["id"], set_={"simulation": None})
        )


def use_simulated_clock(engine: Engine, wanted: Simulation) -> Simulation:
    """The simulation as first recorded, so that a restarted worker takes in the same facts."""
    offsets = [[*partition, offset] for partition, offset in wanted.offsets.items()]
    row = {"id": 1, "simulation": [wanted.start, wanted.end, offsets]}
    with engine.begin() as connection:
        connection.execute(upsert(connection, clock).on_conflict_do_nothing(), row)
        stored = connection.scalar(select(clock.c.simulation).with_for_update())
        if stored is None:
            raise UserError(
                "This store runs on the wall clock, and a simulation would spoil it. "
                "Give the simulation a store.url and a kafka.prefix of its own."
            )
        start, end, offsets = stored
        if (start, end) == wanted[:2]:
            return Simulation(start, end, {(topic, number): at for topic, number, at in offsets})
        if wanted.start != end:
            raise UserError(
                f"This store holds a simulation from {stamp(start)} to {stamp(end)}. Give that "
                f"span again, go on with --from {stamp(end)}, or use another store.url."
            )
        connection.execute(update(clock), row)
        return wanted
