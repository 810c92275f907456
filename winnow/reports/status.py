"""Each series' health, for the terminal."""

from collections.abc import Iterator

from winnow.reports.summary import summarise
from winnow.schemas.outputs import DeadLetter, stamp
from winnow.schemas.settings import Settings
from winnow.steps.tasks import driver_streams, own_stream
from winnow.store.store import Store

_RECENT_SCORES = 200


def status_lines(store: Store, settings: Settings, now: int) -> Iterator[str]:
    """What each series last heard and said, how it has done lately, and what is firing."""

    def when(time: int | None) -> str:
        return "none" if time is None else f"{stamp(time)} ({(now - time) / 3600:,.1f} h ago)"

    for summary in summarise(store, settings, now, _RECENT_SCORES):
        series = summary.series
        yield f"{series.name} ({series.kind}): {'needs attention' if summary.concerns else 'ok'}"
        yield f"  Last reading:  {when(store.facts.last_arrival([own_stream(series)], now))}"
        yield f"  Last driver:   {when(store.facts.last_arrival(driver_streams(series), now))}"
        if forecast := summary.forecast:
            issued = when(int(forecast.issued_at.timestamp()))
            yield f"  Last forecast: {issued} by {forecast.model}"
        else:
            yield "  Last forecast: none"
        yield from (f"  {line}" for line in summary.lines())
    waiting, refused = store.messages.outbox_depth(), store.messages.count(DeadLetter)
    yield f"{waiting} messages wait to be sent. {refused} dead letters."
