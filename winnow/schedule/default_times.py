"""When to forecast, and what to backtest, for somebody who names no time."""

from dataclasses import replace

import numpy as np

from winnow.forecaster.pool import Pool
from winnow.forecaster.streams import driver_streams, own_stream
from winnow.kinds.registry import kind_of
from winnow.schemas.durations import DAY, EVER, HOUR
from winnow.schemas.series import Series
from winnow.timeline.archive import Archive
from winnow.timeline.facts import Stream
from winnow.timeline.grid import Grid
from winnow.timeline.source import FactSource

_HISTORY_SHARE = 0.75
_ENDED_DAYS = 7
"""A driver that ends this long before the readings do is no longer waited for."""


def backtest_span(
    facts: FactSource, readings: list[Stream], start: int | None, end: int | None
) -> tuple[int, int]:
    """The span that was asked for. By default it is the last quarter of the readings."""
    first, last = facts.next_arrival(readings, -EVER) or 0, facts.last_arrival(readings, EVER) or 0
    end = last + 1 if end is None else end
    return first + int(_HISTORY_SHARE * (end - first)) if start is None else start, end


def in_hand(facts: Archive, pool: Pool, now: int) -> Archive:
    """A pool's facts as somebody has them now: each is known, although a rule may date it later.

    That goes for tomorrow's weather, planned maintenance and a coming round. A figure for an
    interval that is not over keeps its date, since it may be only a placeholder.
    """
    streams = dict(facts.streams)
    for series in pool.members:
        own, notices = own_stream(series), Stream("availability", series.name)
        for stream in streams.keys() & {own, notices, *driver_streams(series)}:
            found = streams[stream]
            if (is_early := found.available_at > now).any():
                if stream == own:
                    is_over = found.time < Grid.of(series).floor(now)
                    is_early &= is_over | np.isnan(found.column(pool.kind.field))
                known_at = np.where(is_early, now, found.available_at)
                streams[stream] = replace(found, available_at=known_at)
    return replace(facts, streams=streams)


def issue_time(facts: FactSource, pool: Pool, now: int) -> int | None:
    """Now or, where a pool's facts end in the past, the last gate that they allow.

    That is the eve of the last day that the drivers cover. Without drivers, it is the day of the
    last reading. A series without gates is forecast as of its last news. None without readings.
    """
    return max(filter(None, (_issue_time(facts, one, now) for one in pool.members)), default=None)


def _issue_time(facts: FactSource, series: Series, now: int) -> int | None:
    schedule, grid, own = kind_of(series).schedule, Grid.of(series), own_stream(series)
    if (newest := facts.last_arrival([own], now)) is None:
        return None
    last_news = facts.last_arrival([own, *driver_streams(series)], now) or newest
    known = facts.read(own, newest - schedule.lookback, EVER).known_at(now)
    if not schedule.main_product.has_gates(series):
        return now if (known.time > now).any() else last_news
    last_reading = known.track(kind_of(series).field).time.max(initial=newest - 1)
    today, last_day, news_day = grid.day([now, last_reading, last_news - 1]).tolist()
    covered = _last_covered_day(facts, series, int(grid.at(last_day - _ENDED_DAYS)), now)
    if max(last_day, last_day + 1 if covered is None else covered) >= today:
        return now
    day = last_day if covered is None else min(covered - 1, max(last_day, news_day))
    return int(grid.at(day, series.gate))


def _last_covered_day(facts: FactSource, series: Series, since: int, now: int) -> int | None:
    """The last local day to whose end a driver reaches that changes within the day."""
    grid, ends = Grid.of(series), []
    for stream in driver_streams(series):
        times = np.unique(facts.read(stream, since, EVER).known_at(now).time)
        if len(times) > 1 and (spacing := int(np.median(np.diff(times)))) < DAY:
            ends.append(int(times[-1]) + max(spacing, HOUR))
    return int(grid.day(max(ends))) - 1 if ends else None
