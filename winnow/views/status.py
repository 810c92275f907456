"""The health of the service and of each series, for the terminal."""

import time
from collections.abc import Iterator

from winnow.forecaster.state.outside import FLEET, PretrainedHealth
from winnow.forecaster.streams import driver_streams, own_stream
from winnow.schemas.errors import ServerAway
from winnow.schemas.outputs import DeadLetter, stamp
from winnow.schemas.settings import Settings
from winnow.store.database import DATABASE_AWAY, database_failed
from winnow.store.health import GONE_AFTER_SECONDS
from winnow.store.store import Store
from winnow.views.summary import summarise
from winnow.views.wording import counted

_RECENT_SCORES = 200


def service_lines(store: Store) -> Iterator[str]:
    """Whether the store takes writes, and what its workers say is wrong."""
    causes = set()
    try:
        store.health.probe()
    except DATABASE_AWAY as error:
        causes.add(database_failed(error))
    except ServerAway as away:
        causes.add(str(away))
    workers = store.health.workers(int(time.time()))
    causes |= {trouble.cause for troubles in workers.values() for trouble in troubles}
    heard = f"{counted(len(workers), 'worker')} heard from in the last {GONE_AFTER_SECONDS} s"
    yield f"The service: {'needs attention' if causes or not workers else 'ok'}, with {heard}"
    yield from (f"  Needs attention: {cause}" for cause in sorted(causes))


def status_lines(store: Store, settings: Settings, now: int) -> Iterator[str]:
    """What each series last heard and said, how it has done lately, and what is firing."""

    def when(time: int | None) -> str:
        return "none" if time is None else f"{stamp(time)} ({(now - time) / 3600:,.1f} h ago)"

    for summary in summarise(store, settings, now, _RECENT_SCORES):
        series = summary.series
        yield f"{series.name} ({series.kind}): {'needs attention' if summary.concerns else 'ok'}"
        readings = [own_stream(one) for one in series.metered]
        drivers = [stream for one in series.metered for stream in driver_streams(one)]
        yield f"  Last reading:  {when(store.facts.last_arrival(readings, now))}"
        yield f"  Last driver:   {when(store.facts.last_arrival(drivers, now))}"
        if forecast := summary.forecast:
            issued = when(int(forecast.issued_at.timestamp()))
            yield f"  Last forecast: {issued} by {forecast.model}"
        else:
            yield "  Last forecast: none"
        yield from (f"  {line}" for line in summary.lines())
    yield f"The pretrained model: {_pretrained(store, settings)}."
    waiting, refused = store.messages.outbox_depth(), store.messages.count(DeadLetter)
    yield f"{waiting} messages wait to be sent. {refused} dead letters."


def _pretrained(store: Store, settings: Settings) -> str:
    if not settings.pretrained:
        return "off, since pretrained = false"
    if (health := store.state.every(PretrainedHealth).get(FLEET)) is None:
        return f"{settings.pretrained}, which no series has needed yet"
    if health.problem:
        return f"forecasts do without {settings.pretrained}, since {health.problem}"
    made = counted(health.forecasts, "forecast")
    return f"{settings.pretrained}, which made {made} at {stamp(health.at)}"
