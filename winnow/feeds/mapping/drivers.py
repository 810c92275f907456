"""Map rows to weather and indicators."""

import re
from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import lru_cache
from operator import itemgetter
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from winnow.feeds.batch import Batch
from winnow.feeds.formats.headers import folded
from winnow.feeds.intake import Drivers, Intake
from winnow.feeds.known_times import UNSTATED
from winnow.feeds.labels import Labels
from winnow.feeds.local_clock import LocalClock, passes, steady_offsets, wall_seconds
from winnow.feeds.mapping.dates import bounded
from winnow.feeds.mapping.figures import Figures
from winnow.feeds.mapping.layouts import Getter, Layout, label
from winnow.feeds.mapping.mapper import Mapper, Rows, in_range, mapping_rows
from winnow.feeds.name_limits import check_value_names
from winnow.feeds.own_messages import take_messages
from winnow.feeds.results import Results, by_row, has_none
from winnow.schemas.durations import DAY, HOUR, MINUTE, OnDay, parse_duration
from winnow.schemas.mapping import Mapping
from winnow.schemas.outputs import moment, stamp
from winnow.timeline.arrays import Floats, Ints

_PHYSICAL = re.compile(
    r"(wind)(u|v|speed|direction)(\d+m)|(temperature)(\d+m)|(surface)(pressure)"
    r"|(relative)(humidity)(\d+m)"
)
_LEAD = re.compile(
    r"P?(?:(\d+)(?: days?,? ?|D))?T?(?:(\d+)[:H])?(?:(\d+)(?:M|(?<=:\d\d)(?::00)?))?(?:0S)?"
)
"""Such as "1 days 06:00:00", or ISO 8601's "P1DT6H"."""


class DriverMapper(Mapper):
    """A row has a time and an issue time, or one of them and a horizon, or a time and `issued`."""

    def __init__(self, mapping: Mapping, layout: Layout, intake: Intake) -> None:
        super().__init__(mapping, layout, intake)
        self._horizon = self._getters("horizon")[0] if "horizon" in mapping.columns else None
        by_time = not self._horizon or "time" in mapping.columns
        self._time = self._times("time") if by_time else None
        self._issued_at = None
        if "issued_at" in mapping.columns or not (mapping.issued or (self._horizon and by_time)):
            if not self._has("issued_at"):
                raise ValueError(
                    'it has no issue time. Set issued = "D-1 05:00", or columns.issued_at'
                )
            self._issued_at = self._times("issued_at")
        if self._time is None and self._issued_at is None:
            raise ValueError("a horizon needs columns.issued_at or columns.time")
        self._source = self._names("source")
        columns = {name: layout.find(column) for name, column in mapping.values.items()}
        self._columns = list(columns.items()) or sorted(self._other_columns().items())
        check_value_names(self._columns)
        self._width = len(self._columns) or 1
        self._figures = Figures(mapping, layout, [get for _, get in self._columns])

    def _take(self, batch: Batch, rows: Rows, clock: LocalClock) -> Results:
        zones = Labels.same(self._zone, len(batch))
        with mapping_rows(batch):
            self._choose(batch, rows)
            source = self._source(batch, rows)
            time, issued_at = self._time_and_issue(batch, rows, source, clock)
            values = self._values(batch, rows) if self._columns else self._own_values(batch, rows)
            stated = self._stated(
                batch, rows, zones, clock, lambda: source.paired(Labels.numbers(time))
            )
        batch.write_letters()
        said = Drivers(source, time, issued_at, values, stated)
        if not isinstance(values, dict):
            return self._as_messages(batch, said, values, clock)
        facts = self._intake.drivers(batch, said, self._mapping.delay)
        if batch.errors:  # Their whole messages make the dead letters.
            refused = Batch(batch.topic, batch.origins, batch.raw)
            refused.drop(~np.isin(np.arange(len(batch)), list(batch.errors)))
            batch.errors.clear()
            batch.settled |= self._as_messages(
                refused, said, by_row(values, len(batch)), clock
            ).singles
        return batch.results(facts)

    def _as_messages(
        self, batch: Batch, said: Drivers, values: Sequence[dict[str, float]], clock: LocalClock
    ) -> Results:
        messages: list[dict[str, Any]] = [{} for _ in values]
        for row in batch.rows():
            times = {"issued_at": moment(said.issued_at[row]), "time": moment(said.time[row])}
            messages[row] = {"source": said.source[row], **times, "values": values[row]}
            if said.stated[row] != UNSTATED:
                messages[row]["available_at"] = stamp(said.stated[row])
        return take_messages(self._intake, batch, messages, clock, self._mapping.delay)

    def _values(self, batch: Batch, rows: Rows) -> dict[str, Floats]:
        """The figures of the mapping's columns. A row that has only gaps is dropped."""

        def why(row: int) -> str:
            return str(batch.lost[row])

        cells = {name: list(map(get, rows)) for name, get in self._columns}
        values = {n: self._figures.read_optional(batch, n, own) for n, own in cells.items()}
        is_gap = has_none(values.values())
        batch.refuse(is_gap & np.isin(np.arange(len(batch)), list(batch.lost)), why)
        batch.visit(is_gap, lambda row: self._require(own[row] for own in cells.values()))
        batch.drop(is_gap)
        return values

    def _own_values(self, batch: Batch, items: Rows) -> list[dict[str, float]]:
        """The same from objects that each name their own, under `values`."""

        def named(item: dict[str, Any]) -> dict[str, Any]:
            check_value_names(own := item["values"] if isinstance(item.get("values"), dict) else {})
            self._require(own.values())
            return own

        given = batch.read(named, Labels.apart(items), dict[str, Any]()).values
        owners = np.arange(len(batch)).repeat([len(own) for own in given])
        names, cells = Labels.of([name for own in given for name in own]), batch.cells(owners)
        figures = self._figures.read(cells, names, [cell for own in given for cell in own.values()])
        batch.refuse_owners(cells, owners)
        values: list[dict[str, float]] = [{} for _ in items]
        for row, name, figure in zip(
            owners.tolist(), names.tolist(), figures.tolist(), strict=True
        ):
            if figure == figure:
                values[row][name] = figure
        batch.drop(np.array([not own for own in values], bool))
        return values

    def _require(self, cells: Iterable[Any]) -> None:
        if all(cell is None for cell in cells):
            raise ValueError(f"{', '.join(self._mapping.values) or 'values'} is missing or null")

    def _time_and_issue(
        self, batch: Batch, rows: Rows, source: Labels[str], clock: LocalClock
    ) -> tuple[Ints, Ints]:
        """The time that each row is for, and when it was issued."""
        zones, issued_at = Labels.same(self._zone, len(batch)), np.zeros(len(batch), np.int64)
        if self._issued_at:
            # Every row of a run repeats its issue time, so their order says nothing about it.
            unordered = LocalClock(in_order=False)
            issued_at = self._instants(
                batch, rows, "issued_at", self._issued_at, zones, unordered, source
            )
        if self._time is None:
            return in_range(batch, issued_at + self._leads(batch, rows)), issued_at
        runs = source.paired(Labels.numbers(issued_at))
        time = self._instants(batch, rows, "time", self._time, zones, clock, runs)
        if self._issued_at:
            return time, issued_at
        if self._horizon:
            return time, in_range(batch, time - self._leads(batch, rows))
        issued_at, origins = in_range(batch, self._by_rule(batch, time, source)), batch.origins
        in_hand = np.where(origins.sent_ms // 1000, origins.sent_ms // 1000, origins.received)
        # It may have come before its rule says.
        return time, np.where(in_hand, np.minimum(issued_at, in_hand), issued_at)

    def _leads(self, batch: Batch, rows: Rows) -> Ints:
        assert self._horizon is not None
        return self._read(batch, rows, self._horizon, _lead, 0).array(int)

    def _by_rule(self, batch: Batch, time: Ints, source: Labels[str]) -> Ints:
        mapping, rule, roster = self._mapping, self._mapping.issued, self._intake.roster
        assert rule is not None
        if not isinstance(rule, OnDay) and (mapping.topic == "weather" or mapping.interval):
            return time + (mapping.interval or 0) + rule.seconds

        def zone_of(name: str) -> ZoneInfo:
            return self._zone or roster.zone_of_source(name) or ZoneInfo("UTC")

        def issued(case: tuple[str, int]) -> int:
            name, day = case
            if isinstance(rule, OnDay):
                return _first_pass((day + rule.days) * DAY + rule.clock, zone_of(name))
            first = moment(day * DAY).replace(day=1)
            # A year's books are dated 1 January, and are not known when January ends.
            yearly = first.month == 1 and roster.is_yearly(name)
            end = (first + timedelta(days=366 if yearly else 31)).replace(day=1)
            return _first_pass(int(end.timestamp()), zone_of(name)) + rule.seconds

        days = _local_days(batch, time - (mapping.stamp == "end"), source.map(zone_of))
        return batch.read(issued, source.paired(Labels.numbers(days)), 0).array(int)

    def _other_columns(self) -> dict[str, Getter]:
        """Without `values`, each other column of numbers is a value by its own name."""
        table, mapping = self._layout.table, self._mapping
        if table is None:
            return {}
        named = [
            *mapping.fields,
            *mapping.where,
            *(c for cs in mapping.columns.values() for c in cs),
        ]
        taken = {place for column in named for place in table.head.matches(column)}
        columns: dict[str, Getter] = {}
        for place, name in enumerate(table.header):
            name = name.removeprefix("values.").replace("\0", "")[:200]
            if physical := _PHYSICAL.fullmatch(folded(name)):
                name = "_".join(filter(None, physical.groups()))
            if name and place not in taken and (physical or place in table.head.figures):
                columns[name] = itemgetter(place)
        if not columns:
            raise ValueError("no column holds numbers. Name them under `values`")
        for name in mapping.units.keys() - columns.keys():
            raise ValueError(f"units.{name} names none of {', '.join(columns)}")
        return columns


@lru_cache(maxsize=1 << 10)
def _first_pass(wall: int, zone: ZoneInfo) -> int:
    return passes(wall, zone)[0]


def _local_days(batch: Batch, times: Ints, zones: Labels[ZoneInfo]) -> Ints:
    offsets, is_steady = steady_offsets(times, zones)
    walls = times + offsets
    for row in batch.rows(~is_steady):
        walls[row] = wall_seconds(moment(times[row]).astimezone(zones[row]).replace(tzinfo=None))
    return walls // DAY


def _lead(cell: Any) -> int:
    text = label(cell)
    try:
        if (match := _LEAD.fullmatch(text[:60])) and any(match.groups()):
            days, hours, minutes = (int(one or 0) for one in match.groups())
            return bounded(days * DAY + hours * HOUR + minutes * MINUTE)
        return bounded(round(float(text) * HOUR) if text[-1:].isdigit() else parse_duration(text))
    except ValueError:
        raise ValueError(f"horizon should be a number of hours, not {text[:60]!r}") from None
