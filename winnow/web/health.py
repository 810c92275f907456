"""What stands at the top of each served page: how old its data is, and what is unwell."""

import time
from typing import NamedTuple

from winnow.schemas.outputs import moment
from winnow.store.clock import simulation_end
from winnow.store.health import GONE_AFTER_SECONDS
from winnow.views.wording import age, counted
from winnow.web.fleet import Fleet

_STALE_AFTER_SECONDS = 60


class Health(NamedTuple):
    """The store's own time, and sentences on it."""

    now: int
    state: str
    troubles: list[str]
    is_live: bool = True


def health_of(fleet: Fleet) -> Health:
    """It takes no lock and writes nothing."""
    store, now = fleet.store, int(time.time())
    workers = store.health.workers(now)
    troubles = sorted({trouble.cause for own in workers.values() for trouble in own})
    if (stale := now - int(fleet.updated_at)) > _STALE_AFTER_SECONDS:
        troubles.append(f"The overview and the alerts are {age(stale)} old. The log says why.")
    if (end := simulation_end(store.engine)) is not None:
        state = f"This is a replay, which ends at {moment(end):%Y-%m-%d %H:%M} UTC."
        return Health(end, state, troubles, is_live=False)
    if not workers:
        troubles.append(
            f"The service is down: no worker has been heard from in the last {GONE_AFTER_SECONDS} "
            "s. Nothing new is being read or forecast."
        )
    newest = store.facts.newest_arrival()
    data = (
        "No data has come in" if newest is None else f"The newest data is {age(now - newest)} old"
    )
    state = f"Live at {moment(now):%Y-%m-%d %H:%M:%S} UTC, with {counted(len(workers), 'worker')}."
    return Health(now, f"{state} {data}.", troubles)
