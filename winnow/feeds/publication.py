"""When a figure comes out."""

from collections.abc import Callable
from functools import lru_cache

from winnow.schemas.durations import AtStart, OnDay, PublicationRule
from winnow.timeline.arrays import Ints
from winnow.timeline.grid import Grid


@lru_cache(maxsize=1 << 10)
def publication(grid: Grid, rule: PublicationRule) -> Callable[[Ints], Ints]:
    """What tells when the figure about the interval that holds each time comes out.

    Series that are alike get the same function, so that their rows can be dated together.
    """

    def when(times: Ints) -> Ints:
        if isinstance(rule, AtStart):
            return times
        if isinstance(rule, OnDay):
            return grid.at(grid.day(times) + rule.days, rule.clock)
        return grid.shift(grid.floor(times), 1) + rule.seconds

    return when
