"""The product that looks weeks and months ahead."""

import numpy as np

from winnow.kinds.load import earlier_years
from winnow.kinds.parts.products import Product
from winnow.models.samples import Targets
from winnow.schemas.durations import DAY
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Ints
from winnow.timeline.calendars import weekday
from winnow.timeline.grid import Grid
from winnow.timeline.history import History

_MOST_OPEN = 13
"""A forecast is kept until its last day is over, so a longer one is issued monthly."""
_LAST_DAYS_OF_LEADS = (0, 28, 91, 182)
"""No row has lead 0, which the guard and the drift alert take to mean the next day."""
_SHORTEST_LEARNT = 28
_LARGEST_BYTES, _BYTES_A_POINT, _BYTES_A_QUANTILE = 6_000_000, 100, 21


class WeeksAhead(Product):
    """At a Monday's gate, the days after the day-ahead forecast's, from the load's climate."""

    name = "weeks_ahead"
    settings = frozenset({"gate", "weeks_ahead"})
    lookback = earlier_years.LOOKBACK
    follows_levels = False
    """A dip that came last year too, such as a works' summer break, is part of the climate."""
    calibrated = False
    """A record holds one season, whose errors all go one way and say nothing of the next."""

    def objection(self, series: Series) -> str | None:
        if 7 * series.weeks_ahead <= series.days_ahead:
            return f"weeks_ahead should reach beyond days_ahead, which is {series.days_ahead}."
        a_point = _BYTES_A_POINT + _BYTES_A_QUANTILE * len(series.quantiles)
        most = _LARGEST_BYTES // (7 * DAY // Grid.of(series).step * a_point)
        if series.weeks_ahead > most:
            return (
                f"weeks_ahead can be at most {most} with {len(series.quantiles)} quantiles every "
                f"{series.resolution}, or a forecast would pass {_LARGEST_BYTES // 10**6} MB. "
                "Ask for fewer weeks or quantiles, or a longer `resolution`."
            )
        return None

    def as_read(self, series: Series) -> Series:
        return series.model_copy(update={"drivers": ()})

    def features(self, history: History, targets: Targets) -> dict[str, Floats]:
        return earlier_years.features(history, targets)

    def next_gate(self, series: Series, after: int) -> int:
        gates = _gates_around(series, after)
        return int(gates[gates > after][0])

    def oldest_open_gate(self, series: Series, now: int) -> int:
        gates = _gates_around(series, now)
        return int(gates[gates <= now][-1])

    def horizon(self, series: Series) -> int:
        return (7 * series.weeks_ahead + 2) * DAY

    def targets(self, history: History) -> Targets:
        grid, series = history.grid, history.series
        ahead = np.array([series.days_ahead, 7 * series.weeks_ahead])
        start = grid.between(*grid.at(grid.day(history.as_of) + 1 + ahead))
        return _with_leads(grid, np.full(len(start), history.as_of), start)

    def past_targets(self, history: History) -> Targets:
        grid, series = history.grid, history.series
        start = history.readings.final().time.repeat(2)
        day, longest = grid.day(start), max(7 * series.weeks_ahead, _SHORTEST_LEARNT)
        # Each day is learnt at two leads, spread by the golden ratio, and mostly short ones.
        turn = (day * 0.6180339887 + np.arange(len(day)) % 2 / 2) % 1
        issue_day = day - 2 - (turn**2 * (longest - 2)).astype(np.int64)
        return _with_leads(grid, grid.at(issue_day - weekday(issue_day), series.gate), start)


def _gates_around(series: Series, moment: int) -> Ints:
    """Those within six weeks of a moment: every Monday's, or each month's first Monday's."""
    grid = Grid.of(series)
    days = grid.day(moment) + np.arange(-42, 43)
    days = days[weekday(days) == 0]
    if series.weeks_ahead > _MOST_OPEN:
        days = days[grid.month(grid.at(days, DAY // 2)) > grid.month(grid.at(days - 7, DAY // 2))]
    return grid.at(days, series.gate)


def _with_leads(grid: Grid, issued: Ints, start: Ints) -> Targets:
    lead = np.searchsorted(_LAST_DAYS_OF_LEADS, grid.day(start) - grid.day(issued))
    return Targets(issued, start, grid.shift(start, 1), lead.clip(1))
