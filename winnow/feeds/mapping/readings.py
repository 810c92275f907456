"""Map rows to the readings of a series."""

from contextlib import suppress
from typing import Any
from zoneinfo import ZoneInfo

from winnow.feeds.intake import Intake
from winnow.feeds.letters import Origin, as_raw, dead_letter
from winnow.feeds.local_clock import LocalClock, passes
from winnow.feeds.mapping.figures import Figures
from winnow.feeds.mapping.layouts import Getter, Layout
from winnow.feeds.mapping.mapper import Mapper, in_range
from winnow.feeds.mapping.numbers import flag
from winnow.feeds.mapping.spreads import spread
from winnow.schemas.durations import DAY
from winnow.schemas.mapping import MAIN_FIELDS, NAME_FIELDS, TIME_FIELDS, Mapping
from winnow.schemas.outputs import DeadLetter, stamp
from winnow.timeline.facts import Fact
from winnow.timeline.grid import Grid


class ReadingMapper(Mapper):
    """For the topics whose messages have a series, a start and figures."""

    def __init__(self, mapping: Mapping, layout: Layout, intake: Intake) -> None:
        super().__init__(mapping, layout, intake)
        self._topic, self._main = mapping.topic, MAIN_FIELDS[mapping.topic]
        self._ends, self._delay = mapping.stamp == "end", mapping.delay
        self._start, self._spread = self._times("start"), spread(mapping, layout)
        self._series: Getter = (lambda _: "") if mapping.series_columns else self._name("series")
        self._part = self._name("part") if mapping.part or self._has("part") else None
        self._curtailed = self._getters("curtailed")[0] if self._has("curtailed") else None
        others = (*TIME_FIELDS, *NAME_FIELDS, "curtailed", self._main)
        names = [name for name in mapping.fields if name not in others and self._has(name)]
        announces = mapping.topic == "market" and names and not self._has("price")
        if not (self._spread or announces):
            names.insert(0, self._main)
        self._columns = [(name, self._getters(name)[0]) for name in names]
        getters = [get for _, get in self._columns] + [cell.get for cell in self._spread]
        self._figures = Figures(mapping, layout, getters)
        # On a stream no column shows that rows are shorter than the series' intervals.
        exact = self._ends or bool(self._figures.per_interval)
        self._must_fit = exact and not mapping.interval and next(iter(layout.rows()), None) is None
        self._rhythms: dict[str, tuple[ZoneInfo | None, int, Grid | None]] = {}

    def _take(self, row: Any, origin: Origin, clock: LocalClock) -> list[Fact | DeadLetter]:
        name, part = self._series(row), self._part(row) if self._part else ""
        if self._spread:
            return self._take_spread(row, name, part, origin, clock)
        zone, step, months = self._rhythms.get(name) or self._rhythm(name)
        # Before the figures, since a gap too has its place in a repeated hour.
        start = self._start_of(row, name, part, clock, zone, step, months)
        values = self._values(row, step)
        if self._main not in values and not (values and self._topic == "market"):
            if self._layout.table or self._columns[0][1](row) == "":
                return []
            raise ValueError(f"{self._main} is missing or null")
        stated = self._stated(row, zone, clock, (name, part)) if self._available_at else None
        return [
            self._intake.mapped(self._topic, name, start, values, part, stated, origin, self._delay)
        ]

    def _take_spread(
        self, row: Any, series: str, row_part: str, origin: Origin, clock: LocalClock
    ) -> list[Fact | DeadLetter]:
        results: list[Fact | DeadLetter] = []
        midnight = None
        for cell in self._spread:
            name, part = cell.series or series, cell.part or row_part
            zone, step, months = self._rhythms.get(name) or self._rhythm(name)
            start, step = None, cell.step or step
            if not cell.step:
                start = self._start_of(row, name, part, clock, zone, step, months)
            elif zone is not None:
                midnight = self._start.midnight(row) if midnight is None else midnight
                first, second = passes(midnight + cell.after, zone)
                # A sheet has the same columns on the day that the clock skips some of them.
                start = first if first <= second else None
            else:
                self._intake.roster.series(name)
            try:
                value = self._figures.read(self._main, cell.get(row), step)
            except ValueError as error:
                results.append(self._refused_cell(name, start, cell.get(row), origin, error))
                continue
            if value is not None and start is not None:
                values = {self._main: value} | self._values(row, step)
                stated = self._stated(row, zone, clock, (name, part))
                results.append(
                    self._intake.mapped(
                        self._topic, name, start, values, part, stated, origin, self._delay
                    )
                )
        if not results and not self._layout.table and all(c.get(row) is None for c in self._spread):
            raise ValueError(f"{self._main} is missing or null")
        return results

    def _refused_cell(
        self, name: str, start: int | None, cell: Any, origin: Origin, error: ValueError
    ) -> DeadLetter:
        message = {"series": name, "start": start and stamp(start), self._main: cell}
        return dead_letter(self._topic, origin, str(error), as_raw(message))

    def _values(self, row: Any, step: int) -> dict[str, float]:
        values = {}
        for name, get in self._columns:
            if (value := self._figures.read(name, get(row), step)) is not None:
                values[name] = value
        if self._topic == "generation":
            try:
                values["curtailed"] = float(flag(self._curtailed(row))) if self._curtailed else 0.0
            except ValueError as error:
                raise ValueError(f"curtailed {error}") from None
        return values

    def _start_of(
        self,
        row: Any,
        name: str,
        part: str,
        clock: LocalClock,
        zone: ZoneInfo | None,
        step: int,
        months: Grid | None,
    ) -> int:
        try:
            time, ends = self._start.instant(row, zone, clock, (self, name, part), step, self._ends)
            in_range(time)
        except ValueError as error:
            if zone is None:
                self._intake.roster.series(name)
            raise ValueError(f"start {error}") from None
        if months is not None:
            # A month ends on its last day, or at the first instant of the next.
            return int(months.floor(time - 1)) if ends else time
        if self._must_fit and Grid.of(self._intake.roster.series(name)).floor(time) != time:
            raise ValueError("start is within an interval. Set `interval` to the length of a row")
        return time - step if ends else time

    def _rhythm(self, name: str) -> tuple[ZoneInfo | None, int, Grid | None]:
        """A series' time zone, the seconds that its rows cover, and its grid if that is monthly."""
        with suppress(ValueError):
            grid = Grid.of(self._intake.roster.series(name))
            step = DAY if grid.months else self._start.step(grid.step)
            zone = self._zone or ZoneInfo(grid.timezone)
            self._rhythms[name] = zone, step, grid if grid.months else None
            return self._rhythms[name]
        if self._ends or self._figures.per_interval:
            self._intake.roster.series(name)
        return self._zone, self._start.spacing, None
