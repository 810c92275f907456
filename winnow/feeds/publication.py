"""When a figure comes out, for one message at a time. Arrays would cost more than they save."""

from collections.abc import Callable
from functools import lru_cache
from zoneinfo import ZoneInfo

from winnow.feeds.local_clock import steady_offset
from winnow.schemas.durations import DAY, AtStart, OnDay, PublicationRule
from winnow.timeline.grid import Grid


@lru_cache(maxsize=1 << 10)
def publication(grid: Grid, rule: PublicationRule) -> Callable[[int], int]:
    """What tells when the figure about the interval that holds a time comes out."""
    step, months, zone = grid.step, grid.months, ZoneInfo(grid.timezone)

    on_day = lru_cache(maxsize=1 << 12)(lambda day, clock: int(grid.at(day, clock)))

    def when(time: int) -> int:
        if isinstance(rule, AtStart):
            return time
        offset = steady_offset(zone, time // DAY)
        wall = int(grid.wall(time)) if offset is None else time + offset
        if isinstance(rule, OnDay):
            return on_day(wall // DAY + rule.days, rule.clock)
        if months:
            return _period_end(grid, time) + rule.seconds
        return time - wall % step + step + rule.seconds

    return when


@lru_cache(maxsize=1 << 14)
def _period_end(grid: Grid, time: int) -> int:
    return int(grid.shift(grid.floor(time), 1))
