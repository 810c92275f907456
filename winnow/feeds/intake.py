"""The rules for readings and drivers, from wherever they come, and when each was known."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np

from winnow.feeds.batch import Batch
from winnow.feeds.known_times import (
    ANY_TIME_ZONE,
    UNSTATED,
    YEAR_1971,
    check_exists,
    check_times,
    is_backfill,
    known_at,
    likely_sent_ms,
)
from winnow.feeds.labels import Labels
from winnow.feeds.letters import as_raw, dead_letter
from winnow.feeds.limits import SPARE_PART_NAMES, VALUE_NAMES
from winnow.feeds.messages import as_message
from winnow.feeds.name_limits import NameCounts
from winnow.feeds.results import FactColumns, Results
from winnow.feeds.roster import KnownSeries, Roster
from winnow.schemas.durations import DAY, EVER
from winnow.schemas.outputs import DeadLetter
from winnow.schemas.settings import Settings
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.timeline.facts import Fact, RefusedReading, Stream

_MONTH, _BETWEEN_ROUNDS = 30 * DAY, 7 * DAY


@dataclass(frozen=True)
class Readings:
    """What each row of a batch says. Its figures are finite, or NaN where it has none."""

    series: Labels[str]
    start: Ints
    values: dict[str, Floats]
    part: Labels[str]
    stated: Ints
    """Its own `available_at`, or UNSTATED."""


@dataclass(frozen=True)
class Drivers:
    """The same for weather and indicators."""

    source: Labels[str]
    time: Ints
    issued_at: Ints
    values: dict[str, Floats] | Sequence[dict[str, float]]
    """As columns, or row by row where each has names of its own."""
    stated: Ints


class Intake:
    """Turns the open rows of a batch into facts, and refuses those that cannot be true.

    `delay` is added to a row's time of publication. Each method raises TooManyNames.
    """

    def __init__(self, settings: Settings) -> None:
        self.roster, self.names = Roster(settings), NameCounts()

    def mapped(self, batch: Batch, said: Readings, delay: int) -> Results:
        """Like `readings`, for rows whose dead letters show the messages that they stand for."""
        batch.write_letters()
        facts = self.readings(batch, said, delay)
        refused = list(batch.errors)
        shown = {
            row: _message(fact._replace(time=int(said.start[row])), int(said.stated[row]))
            for row, fact in zip(
                refused, facts.take(refused).facts() if refused else (), strict=True
            )
        }
        batch.write_letters(lambda row, reason: self.letter(batch, row, shown[row], reason))
        return batch.results(facts)

    def letter(self, batch: Batch, row: int, item: object, reason: str) -> DeadLetter:
        """The dead letter of a row whose message is `item`."""
        name = item.get("series") if isinstance(item, dict) else None
        series = name if isinstance(name, str) and name in self.roster.by_name else None
        return dead_letter(batch.topic, batch.origins[row], reason, as_raw(item), series)

    def known(self, batch: Batch, series: Labels[str]) -> Labels[KnownSeries]:
        """Each row's series. A row whose series is not in the settings is refused."""
        return batch.read(self.roster.known, series, next(iter(self.roster.by_name.values())))

    def readings(self, batch: Batch, said: Readings, delay: int) -> FactColumns:
        """The facts of a series' own topic."""
        origins, nothing = batch.origins, np.zeros(len(batch), np.int64)
        known = self._whose(batch, said)
        start = np.where(batch.open, said.start, YEAR_1971)
        published, figure = nothing.copy(), np.full(len(batch), np.nan)
        for when, rows in known.map(attrgetter("publication")).groups():
            published[rows] = when(start[rows])
        for field, rows in known.map(attrgetter("kind.field")).groups():
            figure = np.where(rows, said.values.get(field, np.nan), figure)
        # As against what is agreed or announced ahead.
        is_measured = (published > start) & ~np.isnan(figure)
        earliest = np.where(is_measured, start, -EVER)
        check_exists(batch, "start", earliest, ANY_TIME_ZONE)
        _check_stated(batch, said.stated)
        self._admit_parts(batch, known, said.part)
        available_at = known_at(published + delay, origins, earliest, said.stated)
        until_next = known.array(_until_next_figure)
        is_by_rule = (until_next > 0) & (said.stated == UNSTATED) & (not delay)
        facts = _facts(
            batch,
            said.series,
            available_at,
            time=start,
            values=said.values,
            issued_at=nothing,
            part=said.part,
            latest_until=np.where(is_by_rule, published + until_next, 0),
        )
        _refuse_too_large(batch, known, figure, facts, (said.stated != UNSTATED) | bool(delay))
        return facts

    def drivers(self, batch: Batch, said: Drivers, delay: int) -> FactColumns:
        """The facts of weather or indicators. Rows with names of their own are settled."""
        _check_stated(batch, said.stated)
        batch.read(self.roster.check_source, said.source, None)
        check_times(batch, "time", said.time, batch.topic == "indicators")
        check_times(batch, "issued_at", said.issued_at, batch.topic == "indicators")
        check_exists(batch, "issued_at", said.issued_at)
        for row, names in _names_of_values(batch, said):
            stream = Stream(batch.topic, said.source[row])
            self.names.admit(stream, names, VALUE_NAMES, "names of values")
        facts = _facts(
            batch,
            said.source,
            known_at(said.issued_at + delay, batch.origins, said.issued_at, said.stated),
            time=said.time,
            values=said.values if isinstance(said.values, dict) else {},
            issued_at=said.issued_at,
            part=Labels.same("", len(batch)),
            latest_until=np.zeros(len(batch), np.int64),
        )
        if not isinstance(said.values, dict):
            rows = batch.rows()
            own = facts.take(rows).facts([said.values[row] for row in rows])
            batch.settled.update(zip(rows, own, strict=True))
            batch.drop(batch.open)
        return facts

    def _whose(self, batch: Batch, said: Readings) -> Labels[KnownSeries]:
        """Each row's series. A row is refused if its topic, start or part does not suit that."""
        batch.refuse(
            said.part.array(lambda part: len(part) > 200 or "\0" in part, bool),
            "part should be a name of at most 200 characters",
        )
        known = self.known(batch, said.series)
        # A file may have a row for the total. A portfolio's readings are its members' all the same.
        batch.drop(known.array(lambda one: bool(one.series.members), bool))
        batch.refuse(
            known.array(lambda one: one.stream.topic != batch.topic, bool),
            lambda row: f"{said.series[row]} is read from the topic {known[row].stream.topic}",
        )
        check_times(batch, "start", said.start, known.array(attrgetter("months"), bool))
        periods = known.map(lambda k: k.grid if k.months and not k.kind.schedule.instants else None)
        for grid, rows in periods.groups():
            if grid is not None:
                start = np.where(batch.open, said.start, YEAR_1971)
                batch.refuse(
                    rows & (start - grid.floor(start) >= DAY),
                    f"start should be the first day of its period, in {grid.timezone} time",
                )
        batch.refuse(
            said.part.array(bool, bool) & known.array(lambda k: k.series.parts is None, bool),
            lambda row: f"it has a part, so set series.{said.series[row]}.parts to their number",
        )
        return known

    def _admit_parts(self, batch: Batch, known: Labels[KnownSeries], parts: Labels[str]) -> None:
        pairs = known.codes * len(parts.values) + parts.codes
        for row in _first_rows(pairs, batch.open & parts.array(bool, bool)):
            most = 2 * (known[row].series.parts or 0) + SPARE_PART_NAMES
            self.names.admit(known[row].stream, (parts[row],), most, "parts")


def _facts(batch: Batch, names: Labels[str], available_at: Ints, **others: Any) -> FactColumns:
    """The columns that say how and when the rows came, beside the others."""
    origins = batch.origins
    return FactColumns(
        stream=names.map(lambda name: Stream(batch.topic, name)),
        available_at=available_at,
        sent_ms=origins.sent_ms,
        position=origins.position,
        backfill=is_backfill(available_at, origins),
        likely_sent_ms=likely_sent_ms(available_at, origins),
        **others,
    )


def _check_stated(batch: Batch, stated: Ints) -> None:
    check_times(batch, "available_at", np.where(stated == UNSTATED, YEAR_1971, stated), True)


def _until_next_figure(known: KnownSeries) -> int:
    """The seconds between figures that are monthly or rarer, and 0 for others."""
    is_rare = known.months or known.kind.schedule.instants
    return max(known.months * _MONTH, _BETWEEN_ROUNDS) if is_rare else 0


def _refuse_too_large(
    batch: Batch, known: Labels[KnownSeries], figure: Floats, facts: FactColumns, is_dated: Mask
) -> None:
    """Their letters leave marks. One shows `available_at` if the rule alone would not give it."""
    cases = known.paired(facts.part.map(bool).merged())
    most = cases.array(lambda case: case[0].kind.quality.ceiling(case[0].series, case[1]), float)
    rows = batch.rows(figure > most)
    for row, fact in zip(rows, facts.take(rows).facts() if rows else (), strict=True):
        reason = known[row].kind.quality.refusal(known[row].series, float(figure[row]))
        raw = as_raw(_message(fact, fact.available_at if is_dated[row] else UNSTATED))
        letter = dead_letter(batch.topic, batch.origins[row], reason, raw, fact.stream.name)
        batch.settle(
            row, RefusedReading(**vars(letter), mark=fact._replace(values={"refused": 1.0}))
        )


def _names_of_values(batch: Batch, said: Drivers) -> Iterator[tuple[int, Collection[str]]]:
    """In order, each open row that may be the first of its source with a name, and its names."""
    if not isinstance(said.values, dict):
        return ((row, said.values[row]) for row in batch.rows())
    has = {name: batch.open & ~np.isnan(column) for name, column in said.values.items()}
    firsts = {row for rows in has.values() for row in _first_rows(said.source.codes, rows)}
    return ((row, [name for name, rows in has.items() if rows[row]]) for row in sorted(firsts))


def _first_rows(codes: Ints, among: Mask) -> list[int]:
    """In order, the first of these rows with each code."""
    rows = np.flatnonzero(among)
    return np.sort(rows[np.unique(codes[rows], return_index=True)[1]]).tolist()


def _message(fact: Fact, stated: int) -> dict[str, object]:
    message = as_message(fact._replace(available_at=0 if stated == UNSTATED else stated))
    if stated == UNSTATED:
        del message["available_at"]
    return message
