"""When a forecast's truth is in, so that it can be settled."""

from collections.abc import Sequence

import numpy as np

from winnow.forecaster.outcome import OFFER, OpenForecast
from winnow.forecaster.streams import own_stream
from winnow.kinds.registry import kind_of
from winnow.schemas.durations import DAY, HOUR
from winnow.schemas.series import Series
from winnow.timeline.arrays import differs_from_last
from winnow.timeline.grid import Grid
from winnow.timeline.source import FactSource

_WAIT_FOR_GAPS, _LONGEST_PAUSE = DAY, 128 * HOUR
_NEVER = np.iinfo(np.int64).max // 2


def ripe_forecasts(
    facts: FactSource, series: Series, forecasts: Sequence[OpenForecast], after: int, at: int
) -> list[OpenForecast]:
    """Those of a series' open forecasts that a step `at` this time is to look at."""
    times = settlement_times(facts, series, forecasts, after)
    return [one for one, due in times.items() if due <= at]


def settlement_times(
    facts: FactSource, series: Series, forecasts: Sequence[OpenForecast], after: int
) -> dict[OpenForecast, int]:
    """When each open forecast is to be looked at, given that the last step was due `after`."""
    of_many = [one for one in forecasts if series.members or one.product == OFFER]
    of_one = [one for one in forecasts if not (series.members or one.product == OFFER)]
    grid = Grid.of(series)
    return _truth_times(facts, series, of_one) | {f: _next_look(grid, f, after) for f in of_many}


def _next_look(grid: Grid, forecast: OpenForecast, after: int) -> int:
    """At its end, and then ever more seldom. To follow each of a thousand feeds would cost more."""
    end = max(int(grid.shift(forecast.last_start, 1)), forecast.issued_at)
    waited = after - end
    if waited < 0:
        return end
    pause = min(max(HOUR, HOUR << (waited // HOUR).bit_length() >> 1), _LONGEST_PAUSE)
    return end + (waited // pause + 1) * pause


def _truth_times(
    facts: FactSource, series: Series, forecasts: Sequence[OpenForecast]
) -> dict[OpenForecast, int]:
    """When each open forecast's truth is in.

    That is when its last missing reading arrives or, where some never do, a day after the feed
    has moved past it. A feed that has died is waited for as its product says, or two periods.
    """
    grid, kind = Grid.of(series), kind_of(series)
    if not forecasts:
        return {}
    usual = kind.schedule.patience(series)
    patience = {
        name: kind.schedule.patience(series, name) for name in {f.product for f in forecasts}
    }
    first, last = min(f.first_start for f in forecasts), max(f.last_start for f in forecasts)
    track = facts.read(own_stream(series), first, last + usual).track(kind.field).first()
    starts = grid.floor(track.time)
    opens = differs_from_last(starts).nonzero()[0]
    starts, arrived = starts[opens], np.maximum.reduceat(track.available_at, opens)
    any_since = [*np.minimum.accumulate(arrived[::-1])[::-1].tolist(), _NEVER]
    times = {}
    spans = starts.searchsorted([(one.first_start, one.last_start + 1) for one in forecasts])
    for forecast, (since, until) in zip(forecasts, spans.tolist(), strict=True):
        given_up = forecast.last_start + grid.step + patience[forecast.product]
        due = min(any_since[until] + _WAIT_FOR_GAPS, given_up)
        whole = until > since and starts[until - 1] == forecast.last_start
        if whole and series.resolution is not None:
            whole = until - since == grid.count(forecast.first_start, forecast.last_start)
        if whole:
            # A measurement may have begun to arrive, in parts, before its interval is over.
            complete = arrived[since:until].max()
            if not (grid.months or kind.schedule.instants) and complete >= forecast.last_start:
                complete = max(complete, forecast.last_start + grid.step)
            due = min(due, complete)
        times[forecast] = max(int(due), forecast.issued_at)
    return times
