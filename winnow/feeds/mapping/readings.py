"""Map rows to the readings of a series."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np

from winnow.feeds.batch import Batch
from winnow.feeds.intake import Intake, Readings
from winnow.feeds.labels import Labels
from winnow.feeds.letters import as_raw, dead_letter
from winnow.feeds.local_clock import SKIPPED, LocalClock, passes, steady_offsets
from winnow.feeds.mapping.counters import Counters
from winnow.feeds.mapping.figures import Figures
from winnow.feeds.mapping.layouts import Layout
from winnow.feeds.mapping.lengths import Lengths
from winnow.feeds.mapping.mapper import Mapper, Rows, Zones, in_range, mapping_rows
from winnow.feeds.mapping.numbers import flag, is_blank
from winnow.feeds.mapping.spreads import spread
from winnow.feeds.results import Results, has_none
from winnow.schemas.durations import DAY, HOUR
from winnow.schemas.mapping import MAIN_FIELDS, NAME_FIELDS, TIME_FIELDS, Mapping
from winnow.schemas.outputs import stamp
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.timeline.grid import Grid


class _Rhythm(NamedTuple):
    """How a series' rows are timed. One that the settings lack has no grid."""

    zone: ZoneInfo | None
    step: int
    """The seconds that a row covers."""
    grid: Grid | None


class _Whose(NamedTuple):
    """Each row's series and part, and how it is timed."""

    series: Labels[str]
    part: Labels[str]
    zone: Zones
    step: Ints
    grid: Labels[Grid | None]

    def keys(self) -> Labels[Hashable]:
        """The rows with one key pass through a clock change together."""
        return self.series.paired(self.part)


class ReadingMapper(Mapper):
    """For the topics whose messages have a series, a start and figures."""

    def __init__(
        self, mapping: Mapping, layout: Layout, intake: Intake, counters: Counters | None = None
    ) -> None:
        super().__init__(mapping, layout, intake)
        self._counters = counters
        self._main, self._ends = MAIN_FIELDS[mapping.topic], mapping.stamp == "end"
        self._start, self._spread = self._times("start"), spread(mapping, layout)
        self._width = len(self._spread) or 1
        self._series = _nameless if mapping.series_columns else self._names("series")
        self._part = self._names("part") if mapping.part or self._has("part") else _nameless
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
        self._exact = self._ends or bool(self._figures.per_interval)
        self._must_fit = (
            self._exact and not mapping.interval and next(iter(layout.rows()), None) is None
        )
        self._lengths = None
        if layout.table and not mapping.interval:
            self._lengths = Lengths(self._start, layout, self._chosen_series, self._ends)
        self._rhythms: dict[str, _Rhythm] = {}

    def _take(self, batch: Batch, rows: Rows, clock: LocalClock) -> Results:
        if self._spread:
            return self._take_spread(batch, rows, clock)
        with mapping_rows(batch):
            whose = self._whose(batch, self._chosen_series(batch, rows), self._part(batch, rows))
            whose = self._with_lengths(batch, rows, whose)
            # Before the figures, since a gap too has its place in a repeated hour.
            start = self._starts(batch, rows, whose, clock)
            values = self._values(batch, rows, whose, start)
            self._forgive_blanks(batch, rows)
            is_gap = has_none(values.values() if self.topic == "market" else [values[self._main]])
            if not self._layout.table:
                is_null = np.array([self._columns[0][1](row) != "" for row in rows], bool)
                batch.refuse(is_gap & is_null, f"{self._main} is missing or null")
            batch.drop(is_gap)
            stated = self._stated(batch, rows, whose.zone, clock, whose.keys)
        said = Readings(whose.series, start, values, whose.part, stated)
        return self._intake.mapped(batch, said, self._mapping.delay)

    def _take_spread(self, batch: Batch, rows: Rows, clock: LocalClock) -> Results:
        """Each cell is read as a row of its own. A bad figure loses only its cell."""
        width, owners = self._width, np.arange(len(batch)).repeat(self._width)
        column = Labels(self._spread, np.tile(np.arange(width), len(batch)))
        copies = Labels.apart(rows).take(owners).tolist()
        written = [cell.get(row) for row in rows for cell in self._spread]
        with mapping_rows(batch):
            self._choose(batch, rows)
            series = _own_or(column.map(attrgetter("series")), self._series(batch, rows), owners)
            part = _own_or(column.map(attrgetter("part")), self._part(batch, rows), owners)
            cells = batch.cells(owners)
            whose, exists = self._whose(cells, series, part), np.ones(len(cells), bool)
            if step := self._spread[0].step:
                whose = whose._replace(step=np.full(len(cells), step))
                with cells.only(whose.zone.array(lambda zone: zone is None, bool)):
                    self._intake.known(cells, series)
                batch.refuse_owners(cells, owners)
                walls = self._start.midnights(batch, rows)[owners] + column.array(
                    attrgetter("after")
                )
                cells.drop(~batch.open[owners])
                start, exists = _first_passes(cells, walls, whose.zone)
            else:
                whose = self._with_lengths(cells, copies, whose)
                start = self._starts(cells, copies, whose, clock)
            figures = cells.copy()
            values = {self._main: self._main_figures(figures, written, whose, start)}
            cells.drop(~figures.open | np.isnan(values[self._main]) | ~exists)
            values |= self._values(cells, copies, whose, start)
            batch.lost |= {int(owners[n]): error for n, error in cells.lost.items()}
            stated = self._stated(cells, copies, whose.zone, clock, whose.keys)
            batch.refuse_owners(cells, owners)
        if not self._layout.table:
            has_cell = np.zeros(len(batch), bool)
            has_cell[owners[[one is not None for one in written]]] = True
            batch.refuse(~has_cell, f"{self._main} is missing or null")
        for n, error in figures.errors.items():
            if batch.open[owners[n]]:
                when = (start[n].item() and stamp(start[n])) if exists[n] else None
                raw = as_raw({"series": series[n], "start": when, self._main: written[n]})
                cells.settle(n, dead_letter(self.topic, cells.origins[n], str(error), raw))
        cells.settled |= {row * width: one for row, one in batch.results().singles.items()}
        said = Readings(series, start, values, part, stated)
        return replace(self._intake.mapped(cells, said, self._mapping.delay), width=width)

    def _values(self, batch: Batch, rows: Rows, whose: _Whose, start: Ints) -> dict[str, Floats]:
        values = {}
        for name, get in self._columns:
            cells = list(map(get, rows))
            if name == self._main:
                values[name] = self._main_figures(batch, cells, whose, start)
            else:
                values[name] = self._figures.read_optional(batch, name, cells, whose.step)
        if self._curtailed:
            with batch.sparing() as copy, copy.about("curtailed"):
                flags = self._read(copy, rows, self._curtailed, flag, False)
            values["curtailed"] = flags.array(float, float)
        elif self.topic == "generation":
            values["curtailed"] = np.zeros(len(batch))
        return values

    def _main_figures(self, batch: Batch, cells: Rows, whose: _Whose, start: Ints) -> Floats:
        if self._counters is None:
            return self._figures.read(batch, self._main, cells, whose.step)
        counts_mwh = self._figures.read(batch, self._main, cells, HOUR)
        return self._counters.power(whose.keys(), start, counts_mwh, whose.step, batch.open)

    def _forgive_blanks(self, batch: Batch, rows: Rows) -> None:
        """Some tables list the hour that the clocks skip, without a figure. That is no mistake."""
        skipped = [row for row, error in batch.errors.items() if str(error).endswith(SKIPPED)]
        for row in skipped if self._layout.table else ():
            if all(is_blank(get(rows[row])) for _, get in self._columns):
                del batch.errors[row]

    def _with_lengths(self, batch: Batch, rows: Rows, whose: _Whose) -> _Whose:
        """Only an end stamp, an energy and a numbered period depend on how long their row is."""
        if self._lengths is None or (whose.step > HOUR).any():
            return whose
        if not (self._exact or self._start.has_slots):
            return whose
        return whose._replace(step=self._lengths.of(batch, rows, whose.series, whose.step))

    def _chosen_series(self, batch: Batch, rows: Rows) -> Labels[str]:
        self._choose(batch, rows)
        return self._series(batch, rows)

    def _starts(self, batch: Batch, rows: Rows, whose: _Whose, clock: LocalClock) -> Ints:
        def reason(row: int, error: Exception) -> str:
            try:
                if whose.zone[row] is None:
                    self._intake.roster.known(whose.series[row])
            except ValueError as unknown:
                return str(unknown)
            return f"start {error}"

        keys = whose.keys().map(lambda key: (self, key))
        with batch.rewording(reason):
            time, ends = self._start.instants(
                batch, rows, whose.zone, clock, keys, whose.step, self._ends
            )
            time = in_range(batch, time)
        start = time - ends * whose.step
        for grid, own in whose.grid.groups():
            if grid and grid.months:
                # A month ends on its last day, or at the first instant of the next.
                start = np.where(own & ends, grid.floor(time - 1), start)
            elif grid and self._must_fit:
                batch.refuse(
                    own & (grid.floor(time) != time),
                    "start is within an interval. Set `interval` to the length of a row",
                )
        return start

    def _whose(self, batch: Batch, series: Labels[str], part: Labels[str]) -> _Whose:
        rhythm = batch.read(self._rhythm, series, _Rhythm(None, HOUR, None))
        zone, grid = rhythm.map(attrgetter("zone")), rhythm.map(attrgetter("grid"))
        return _Whose(series, part, zone, rhythm.array(attrgetter("step")), grid)

    def _rhythm(self, name: str) -> _Rhythm:
        if name in self._rhythms:
            return self._rhythms[name]
        with suppress(ValueError):
            grid = self._intake.roster.known(name).grid
            step = DAY if grid.months else self._start.step(grid.step)
            self._rhythms[name] = _Rhythm(self._zone or ZoneInfo(grid.timezone), step, grid)
            return self._rhythms[name]
        if self._exact:
            self._intake.roster.known(name)
        return _Rhythm(self._zone, self._start.spacing, None)


def _nameless(batch: Batch, _: Rows) -> Labels[str]:
    return Labels.same("", len(batch))


def _own_or(of_column: Labels[str], of_row: Labels[str], owners: Ints) -> Labels[str]:
    """Each cell's name: the one that its column gives it, or else its row's."""
    return of_column.paired(of_row.take(owners)).map(lambda pair: pair[0] or pair[1]).merged()


def _first_passes(cells: Batch, walls: Ints, zones: Zones) -> tuple[Ints, Mask]:
    """When the clock first showed each time, and whether it did at all.

    A sheet has the same columns on the day that the clock skips some of them.
    """
    offsets, exists = steady_offsets(walls, zones)
    times = walls - offsets

    def find(n: int) -> None:
        zone = zones[n]
        assert zone is not None
        times[n], second = passes(walls.item(n), zone)
        exists[n] = times[n] <= second

    cells.visit(~exists, find)
    return times, exists
