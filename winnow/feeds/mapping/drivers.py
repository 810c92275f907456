"""Map rows to weather and indicators."""

import re
from datetime import timedelta
from functools import lru_cache, partial
from operator import itemgetter
from typing import Any
from zoneinfo import ZoneInfo

from winnow.feeds.formats.headers import folded
from winnow.feeds.intake import Intake
from winnow.feeds.letters import Origin
from winnow.feeds.local_clock import LocalClock, passes, steady_offset, wall_seconds
from winnow.feeds.mapping.figures import Figures
from winnow.feeds.mapping.layouts import Getter, Layout, label
from winnow.feeds.mapping.mapper import Mapper, in_range
from winnow.feeds.name_limits import check_value_names
from winnow.schemas.durations import DAY, HOUR, OnDay, parse_duration
from winnow.schemas.mapping import Mapping
from winnow.schemas.outputs import DeadLetter, moment
from winnow.timeline.facts import Fact

_PHYSICAL = re.compile(
    r"(wind)(u|v|speed|direction)(\d+m)|(temperature)(\d+m)|(surface)(pressure)"
    r"|(relative)(humidity)(\d+m)"
)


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
        self._source = self._name("source")
        columns = {name: layout.find(column) for name, column in mapping.values.items()}
        self._columns = list(columns.items()) or sorted(self._other_columns().items())
        check_value_names(self._columns)
        self._figures = Figures(mapping, layout, [get for _, get in self._columns])
        self._issue_clock = LocalClock(in_order=False)

    def _take(self, row: Any, origin: Origin, clock: LocalClock) -> list[Fact | DeadLetter]:
        source = self._source(row)
        time, issued_at = self._instants(row, source, clock)
        in_hand = origin.sent_ms // 1000 or origin.received
        if in_hand and self._issued_at is None and self._horizon is None:
            issued_at = min(issued_at, in_hand)  # It came before its rule says.
        read, values, found = self._figures.read, {}, False
        for name, get in self._columns or self._own_values(row):
            found |= (cell := get(row)) is not None
            if (value := read(name, cell, HOUR)) is not None:
                values[name] = value
        if not found:
            raise ValueError(f"{', '.join(self._mapping.values) or 'values'} is missing or null")
        if not values:
            return []
        topic, delay = self._mapping.topic, self._mapping.delay
        stated = self._stated(row, self._zone, clock, (source, time))
        if self._columns and stated is None:
            try:
                return [self._intake.driver(topic, source, time, issued_at, values, origin, delay)]
            except ValueError:
                pass  # The whole message, below, makes the dead letter.
        message = {"source": source, "issued_at": moment(issued_at), "time": moment(time)}
        known = {"available_at": stated} if stated else {}
        return [self._intake.take(topic, message | {"values": values} | known, origin, None, delay)]

    def _instants(self, row: Any, source: str, clock: LocalClock) -> tuple[int, int]:
        """The time that the row is for, and when it was issued."""
        issued_at = None
        if self._issued_at:
            # Every row of a run repeats its issue time, so their order says nothing about it.
            issued_at = self._instant(
                "issued_at", self._issued_at, row, self._zone, self._issue_clock, ""
            )
        if self._time is None:
            assert issued_at is not None
            return in_range(issued_at + self._lead(row)), issued_at
        time = self._instant("time", self._time, row, self._zone, clock, (source, issued_at))
        if issued_at is None:
            issued_at = time - self._lead(row) if self._horizon else self._by_rule(time, source)
        return time, in_range(issued_at)

    def _lead(self, row: Any) -> int:
        assert self._horizon is not None
        text = label(self._horizon(row))
        try:
            return round(float(text) * HOUR) if text[-1:].isdigit() else parse_duration(text)
        except ValueError:
            raise ValueError(f"horizon should be a number of hours, not {text[:60]!r}") from None

    def _by_rule(self, time: int, source: str) -> int:
        mapping, rule = self._mapping, self._mapping.issued
        assert rule is not None
        zone = self._zone or self._intake.roster.zone_of_source(source) or ZoneInfo("UTC")
        within = time - (mapping.stamp == "end")
        offset = steady_offset(zone, within // DAY)
        if offset is None:
            offset = wall_seconds(moment(within).astimezone(zone).replace(tzinfo=None)) - within
        day = (within + offset) // DAY
        if isinstance(rule, OnDay):
            return _first_pass((day + rule.days) * DAY + rule.clock, zone)
        if mapping.topic == "weather" or mapping.interval:
            return time + (mapping.interval or 0) + rule.seconds
        first = moment(day * DAY).replace(day=1)
        # A year's books are dated 1 January, and are not known when January ends.
        yearly = first.month == 1 and self._intake.roster.is_yearly(source)
        end = (first + timedelta(days=366 if yearly else 31)).replace(day=1)
        return _first_pass(int(end.timestamp()), zone) + rule.seconds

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

    def _own_values(self, item: dict[str, Any]) -> list[tuple[str, Getter]]:
        names = item["values"] if isinstance(item.get("values"), dict) else ()
        check_value_names(names)
        return [(name, partial(_own_value, name)) for name in names]


@lru_cache(maxsize=1 << 10)
def _first_pass(wall: int, zone: ZoneInfo) -> int:
    return passes(wall, zone)[0]


def _own_value(name: str, item: dict[str, Any]) -> Any:
    return item["values"][name]
