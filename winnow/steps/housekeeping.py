"""Delete old facts, where `store.keep_facts` asks for it, except any that may still be read."""

from collections import defaultdict

from winnow.forecaster.state import Key, State
from winnow.forecaster.state.retained import Retained, Unpruned
from winnow.forecaster.streams import driver_streams, own_stream
from winnow.forecaster.training_rows import spans_still_read
from winnow.schemas.durations import EVER
from winnow.schemas.settings import Settings
from winnow.store.housekeeping import delete_facts
from winnow.store.store import Store
from winnow.timeline.facts import Stream


def delete_old_facts(store: Store, settings: Settings, now: int) -> int:
    """Returns how many went.

    Notices are few, and stay. So do the facts of what has left the settings, which may be a slip.
    """
    if (keep := settings.store.keep_facts) is None:
        return 0
    state = State(
        {
            Key(type_, name): value
            for type_ in (Retained, Unpruned)
            for name, value in store.state.every(type_).items()
        }
    )
    spared: dict[Stream, list[tuple[int, int]]] = defaultdict(lambda: [(now - keep, EVER)])
    for series in settings.series.values():
        spans = spans_still_read(state, series, now)
        for stream in (own_stream(series), *driver_streams(series)):
            spared[stream] += spans
    stored = store.facts.revisions().keys() & spared.keys()
    return sum(delete_facts(store.engine, stream, spared[stream]) for stream in sorted(stored))
