"""Whether a series' feeds have gone silent, each by its own cadence."""

import numpy as np

from winnow.forecaster.streams import driver_streams, own_stream
from winnow.kinds.registry import kind_of
from winnow.schemas.durations import DAY, HOUR, MINUTE
from winnow.schemas.outputs import stamp
from winnow.schemas.series import Series
from winnow.timeline.facts import Stream
from winnow.timeline.grid import Grid
from winnow.timeline.source import FactSource

_SLACK = 30 * MINUTE
_HABIT = 3
"""A pause that a feed has made this many times lately is one of its habits."""
_ONE_LOAD, _DAILY, _WEEKLY, _MONTHLY = 2 * HOUR, 26 * HOUR, 7 * DAY, 31 * DAY
_DATES_READ = 60


def silence(source: FactSource, series: Series, as_of: int) -> str | None:
    """Which of its feeds have been silent for longer than they usually pause, in words."""
    found, own = [], own_stream(series)
    for stream in (own, *driver_streams(series)):
        if (last := silent_since(source, series, stream, as_of)) is not None:
            what = "reading" if stream == own else f"{stream.topic} of {stream.name}"
            found.append(f"No {what} since {stamp(last)}.")
    return " ".join(found) or None


def silent_since(source: FactSource, series: Series, stream: Stream, as_of: int) -> int | None:
    """When one of its streams last delivered, if that is longer ago than it usually pauses."""
    known = source.last_arrival([stream], as_of)
    if known is None or as_of - known <= _SLACK:
        return None
    last, pause = _last_and_pause(source, series, stream, known, as_of)
    # A monthly figure's history is dated at the month's end, and the next may come later.
    return last if as_of - last > _SLACK + pause * (2 if pause > _WEEKLY else 1.25) else None


def _last_and_pause(
    source: FactSource, series: Series, stream: Stream, known: int, as_of: int
) -> tuple[int, int]:
    """When a stream last delivered, and its usual pause. `known` is its newest fact's date."""
    facts = source.read(stream, known - kind_of(series).schedule.lookback, known + _WEEKLY)
    # A delivery counts when it was sent, whatever it is dated. A replay has only the dates.
    sent = facts.sent_ms // 1000
    came = np.unique(np.where((sent > 0) & (sent <= as_of), sent, facts.available_at))
    came = came[came <= as_of]
    pauses, span = np.sort(np.diff(came)), int(np.ptp(came)) if len(came) else 0
    if span >= _ONE_LOAD and pauses[-1] <= span / (_HABIT + 1):
        return int(came[-1]), int(pauses[-_HABIT])
    # Too few deliveries to tell by. It may be sent daily, or as seldom as its history is dated.
    dated = np.sort(np.diff(source.arrivals(stream, known, _DATES_READ)))
    if len(dated) < _HABIT:
        dated = np.full(
            _HABIT, max(Grid.of(series).step, _MONTHLY * (stream.topic == "indicators"))
        )
    last = int(came[-1]) if span >= _ONE_LOAD else known
    return last, int(max(_DAILY, pauses.max(initial=0), dated[-_HABIT]))
