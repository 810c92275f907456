"""A series' times for one message at a time, where arrays would cost more than they save."""

from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from winnow.schemas.durations import DAY, AfterPeriod, OnDay
from winnow.timeline.grid import Grid


def seconds(moment: datetime, zone: ZoneInfo | None) -> int:
    """The time since 1970. A moment without an offset is in `zone`."""
    if moment.tzinfo is None:
        if zone is None:
            raise ValueError(f"{moment.isoformat()} needs an offset, such as Z or +08:00")
        moment = moment.replace(tzinfo=zone)
    return int(moment.timestamp() // 1)


def published_at(grid: Grid, rule: OnDay | AfterPeriod, time: int) -> int:
    """When the figure about the interval that holds `time` comes out."""
    wall = time + _offset(grid, time // 900)
    if isinstance(rule, OnDay):
        return _local(grid, wall // DAY + rule.days, rule.clock)
    if grid.months:
        return _period_end(grid, time) + rule.seconds
    return time - wall % grid.step + grid.step + rule.seconds


def _offset(grid: Grid, quarter: int) -> int:
    """The offset from UTC in a quarter of an hour, looked up afresh only on the day of a change."""
    first, last = _day_offsets(grid, quarter * 900 // DAY)
    return first if first == last else int(grid.wall(quarter * 900)) - quarter * 900


@lru_cache(maxsize=1 << 14)
def _day_offsets(grid: Grid, day: int) -> tuple[int, int]:
    first, last = day * DAY, day * DAY + DAY - 1
    return int(grid.wall(first)) - first, int(grid.wall(last)) - last


@lru_cache(maxsize=1 << 14)
def _local(grid: Grid, day: int, clock: int) -> int:
    return int(grid.at(day, clock))


@lru_cache(maxsize=1 << 14)
def _period_end(grid: Grid, time: int) -> int:
    return int(grid.shift(grid.floor(time), 1))
