"""Whether a series' feeds have gone silent, each by its own cadence."""

import numpy as np

from winnow.models.kinds import KINDS
from winnow.schemas.durations import DAY, MINUTE
from winnow.schemas.outputs import stamp
from winnow.schemas.series import Series
from winnow.steps.tasks import driver_streams, own_stream
from winnow.store.store import Store
from winnow.timeline.facts import Stream
from winnow.timeline.grid import Grid

_SLACK = 30 * MINUTE
_HABIT = 3
"""A pause that a feed has made this many times lately is one of its habits."""
_FEWEST_ARRIVALS, _SLOW_ARRIVALS = 2 * _HABIT, 60
_WEEKLY = 7 * DAY


def silence(store: Store, series: Series, as_of: int) -> str | None:
    """Which of its feeds have been silent for longer than they usually pause, in words."""
    found = []
    for stream in (own_stream(series), *driver_streams(series)):
        last = store.facts.last_arrival([stream], as_of)
        if last is not None and as_of - last > _SLACK:
            pause = _usual_pause(store, series, stream, last)
            # A monthly figure's history is dated at the month's end, and the next may come later.
            if as_of - last > _SLACK + pause * (2 if pause > _WEEKLY else 1.25):
                what = (
                    "reading"
                    if stream == own_stream(series)
                    else f"{stream.topic} of {stream.name}"
                )
                found.append(f"No {what} since {stamp(last)}.")
    return " ".join(found) or None


def _usual_pause(store: Store, series: Series, stream: Stream, last: int) -> int:
    since = last - KINDS[series.kind].lookback
    arrivals = np.unique(store.facts.read(stream, since, last + _WEEKLY).available_at)
    arrivals = arrivals[(arrivals >= since) & (arrivals <= last)]
    if len(arrivals) < _FEWEST_ARRIVALS:
        arrivals = store.facts.arrivals(stream, last, _SLOW_ARRIVALS)
    pauses = np.sort(np.diff(arrivals))
    if len(arrivals) >= _FEWEST_ARRIVALS:
        return int(pauses[-_HABIT])
    return int(
        max(
            pauses.max(initial=2 * DAY),
            Grid.of(series).step,
            31 * DAY * (stream.topic == "indicators"),
        )
    )
