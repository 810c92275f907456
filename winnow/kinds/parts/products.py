"""Products: when a forecast falls due, and which intervals it covers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import lru_cache
from typing import ClassVar

import numpy as np

from winnow.models.samples import Targets
from winnow.schemas.durations import DAY, HOUR, YEAR
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Ints
from winnow.timeline.grid import Grid
from winnow.timeline.history import History

_INTRADAY_LEADS_HOURS = (0.25, 1, 2, 4, 8)


class Product(ABC):
    """One schedule of forecasts. It has its own models and its own record of errors."""

    name: str
    on_readings: ClassVar[bool] = False
    """Whether a new figure of the series makes a forecast due."""
    on_drivers: ClassVar[bool] = False
    settings: ClassVar[frozenset[str]] = frozenset()
    """The settings of a series that shape its training rows."""
    patience: ClassVar[int] = 90 * DAY
    """How long a forecast waits for readings from a feed that has died."""
    window_stride: ClassVar[int] = 1
    """The span that a forecast reads moves on in steps of this many seconds. Forecasts in quick
    succession then see the same weather, which the guard need judge only once."""
    lookback: ClassVar[int] = 0
    """How many seconds of the past a forecast reads, where that is more than its schedule's."""
    follows_levels: ClassVar[bool] = True
    """Whether the guard finds changes of level for it, and restates the readings before each."""
    calibrated: ClassVar[bool] = True
    """Whether its recent errors set its bands, and not only its models' weights."""

    def objection(self, series: Series) -> str | None:
        """Why it cannot be made with these settings, beginning with the one to change."""
        return None

    def as_read(self, series: Series) -> Series:
        """The settings by which its history is read. Drivers that it leaves out are not missed."""
        return series

    def features(self, history: History, targets: Targets) -> dict[str, Floats] | None:
        """Its own columns, as `Kind.features`, where its kind's do not suit it."""
        return None

    def next_gate(self, series: Series, after: int) -> int | None:
        """The first moment after `after` at which the clock alone makes a forecast due."""
        return None

    def has_gates(self, series: Series) -> bool:
        """Whether the clock ever makes a forecast due, and not only news."""
        return self.next_gate(series, 0) is not None

    def oldest_open_gate(self, series: Series, now: int) -> int:
        """A missed gate before this moment is no longer worth a forecast."""
        return now

    @abstractmethod
    def horizon(self, series: Series) -> int:
        """How far past its issue time a forecast can reach, in seconds."""

    @abstractmethod
    def targets(self, history: History) -> Targets:
        """What the forecast issued at `history.as_of` covers."""

    @abstractmethod
    def past_targets(self, history: History) -> Targets:
        """The readings, each with the moments at which it was, or would have been, forecast."""


class DayAhead(Product):
    """At the gate, the next local days."""

    name = "day_ahead"
    settings = frozenset({"gate", "days_ahead"})

    def next_gate(self, series: Series, after: int) -> int:
        return next(
            gate for gate in _gates(Grid.of(series), series.gate, after)[1:] if gate > after
        )

    def oldest_open_gate(self, series: Series, now: int) -> int:
        return _gates(Grid.of(series), series.gate, now)[0]

    def horizon(self, series: Series) -> int:
        return (series.days_ahead + 2) * DAY

    def targets(self, history: History) -> Targets:
        grid, today = history.grid, history.grid.day(history.as_of)
        first, end = grid.at(today + 1 + np.array([0, history.series.days_ahead]))
        start = grid.between(first, end)
        issued = np.full(len(start), history.as_of)
        return Targets(issued, start, grid.shift(start, 1), grid.day(start) - today - 1)

    def past_targets(self, history: History) -> Targets:
        grid, series = history.grid, history.series
        start = history.readings.final().time
        lead = np.zeros(len(start), np.int64)
        if series.days_ahead > 1:
            # Each day is learnt a day ahead and at one longer lead, so the rows only double.
            lead = np.r_[lead, 1 + grid.day(start) % (series.days_ahead - 1)]
            start = np.r_[start, start]
        issued = grid.at(grid.day(start) - 1 - lead, series.gate)
        return Targets(issued, start, grid.shift(start, 1), lead)


@lru_cache(maxsize=1 << 10)
def _gates(grid: Grid, clock: int, moment: int) -> tuple[int, ...]:
    """From the day before a moment's to two days after. A whole fleet asks for the same ones."""
    return tuple(grid.at(grid.day(moment) + np.arange(-1, 3), clock).tolist())


class Intraday(Product):
    """At each interval's boundary and on each weather run, the next few hours."""

    name = "intraday"
    on_drivers = True
    settings = frozenset({"intraday_hours"})
    patience = 7 * DAY
    window_stride = 6 * HOUR

    def next_gate(self, series: Series, after: int) -> int:
        grid = Grid.of(series)
        return int(grid.floor(after)) + grid.step

    def oldest_open_gate(self, series: Series, now: int) -> int:
        return int(Grid.of(series).floor(now))

    def horizon(self, series: Series) -> int:
        return (series.intraday_hours + 12) * HOUR

    def targets(self, history: History) -> Targets:
        first = self.next_gate(history.series, history.as_of - 1)
        start = history.grid.between(first, first + history.series.intraday_hours * HOUR)
        return self._with_leads(history.grid, np.full(len(start), history.as_of), start)

    def past_targets(self, history: History) -> Targets:
        grid, start = history.grid, history.readings.final().time
        start = start[start >= history.as_of - YEAR].repeat(2)
        # Each reading is learnt at two horizons, spread by the golden ratio so that every
        # horizon meets every time of day.
        turn = (start // grid.step * 0.6180339887 + np.arange(len(start)) % 2 / 2) % 1
        ahead = (turn * history.series.intraday_hours * HOUR // grid.step).astype(np.int64)
        return self._with_leads(grid, grid.shift(start, -ahead), start)

    def _with_leads(self, grid: Grid, issued: Ints, start: Ints) -> Targets:
        lead = np.searchsorted(_INTRADAY_LEADS_HOURS, (start - issued) / HOUR, side="right")
        return Targets(issued, start, grid.shift(start, 1), lead)


@dataclass(frozen=True)
class PeriodsAhead(Product):
    """When a figure or a driver arrives, the periods after the last figure."""

    name: str
    periods: int
    on_readings = True
    on_drivers = True

    def horizon(self, series: Series) -> int:
        return self.periods * Grid.of(series).step

    def targets(self, history: History) -> Targets:
        last = history.readings.time[-1:]
        return self._after(history.grid, last, np.full(len(last), history.as_of))

    def past_targets(self, history: History) -> Targets:
        figures = history.readings.first()
        return self._after(history.grid, figures.time, figures.available_at)

    def _after(self, grid: Grid, last: Ints, issued: Ints) -> Targets:
        ahead = np.tile(np.arange(self.periods), len(last))
        start = grid.shift(last.repeat(self.periods), ahead + 1)
        return Targets(issued.repeat(self.periods), start, grid.shift(start, 1), ahead // 4)
