"""Take messages that are in winnow's own schemas."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
from pydantic import ValidationError

from winnow.feeds.batch import Batch
from winnow.feeds.intake import Drivers, Intake, Readings
from winnow.feeds.known_times import UNSTATED, YEAR_1971, check_times, seconds, stated_time
from winnow.feeds.labels import Labels
from winnow.feeds.local_clock import LocalClock, wall_seconds
from winnow.feeds.name_limits import check_value_names
from winnow.feeds.notices import notice
from winnow.feeds.results import FactColumns, Results
from winnow.feeds.withdrawals import withdrawal
from winnow.schemas.durations import HOUR
from winnow.schemas.errors import complaint
from winnow.schemas.inputs import DRIVER_TOPICS, MESSAGES, Driver, Input, Withdrawal
from winnow.schemas.outputs import DeadLetter
from winnow.timeline.arrays import Floats

NOT_AN_OBJECT = "a message should be a JSON object, or an array of them"
_NOT_VALUES = {"series", "start", "available_at", "part"}


def take_messages(
    intake: Intake, batch: Batch, items: Sequence[Any], clock: LocalClock, delay: int = 0
) -> Results:
    """What each open row's parsed message says. Raises TooManyNames.

    `clock` has read the messages before them. `delay` is added to the time of publication.
    """
    batch.write_letters()
    topic, origins, roster = batch.topic, batch.origins, intake.roster
    messages: Sequence[Any] = batch.read(partial(_checked, topic), Labels.apart(items), None).values
    batch.visit(
        np.array([type(message) is Withdrawal for message in messages], bool),
        lambda row: batch.settle(row, withdrawal(roster, topic, messages[row], origins[row])),
    )
    facts = None
    if topic == "availability":
        batch.visit(
            batch.open,
            lambda row: batch.settle(row, notice(roster, messages[row], origins[row], delay)),
        )
    elif rows := batch.rows():
        if len(rows) < len(batch):  # Any message will do in a closed row, and spares each a test.
            messages = [
                one if is_open else messages[rows[0]]
                for one, is_open in zip(messages, batch.open, strict=True)
            ]
        if topic in DRIVER_TOPICS:
            facts = _drivers(intake, batch, messages, delay)
        else:
            facts = _readings(intake, batch, messages, clock)

    def letter(row: int, reason: str) -> DeadLetter:
        item = items[row]
        if delay and isinstance(issued_at := item.get("issued_at"), datetime):
            item = {"available_at": issued_at + timedelta(seconds=delay)} | item
        return intake.letter(batch, row, item, reason)

    batch.write_letters(letter)
    return batch.results(facts)


def _checked(topic: str, item: Any) -> Input:
    if not isinstance(item, dict):
        raise ValueError(NOT_AN_OBJECT)
    try:
        if item.get("withdraw") is True:
            return Withdrawal.model_validate(item)
        if topic in DRIVER_TOPICS and isinstance(item.get("values"), dict):
            check_value_names(item["values"])
        return MESSAGES[topic].__pydantic_validator__.validate_python(item)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise ValueError(f"{'.'.join(map(str, error['loc']))} {complaint(error)}") from None


def _readings(
    intake: Intake, batch: Batch, messages: Sequence[Any], clock: LocalClock
) -> FactColumns:
    fields = {name: list(map(attrgetter(name), messages)) for name in vars(messages[0])}
    series, starts = Labels.of(fields["series"]), fields["start"]
    part = Labels.of([name or "" for name in fields.get("part", [""] * len(batch))])
    values = {n: np.array(cells, float) for n, cells in fields.items() if n not in _NOT_VALUES}
    known = intake.known(batch, series)
    zones = known.map(attrgetter("zone"))
    start = np.array([seconds(s, None) if s.tzinfo else wall_seconds(s) for s in starts])
    if (is_local := np.array([one.tzinfo is None for one in starts])).any():
        check_times(batch, "start", np.where(is_local, start, YEAR_1971), True)
        start = clock.instants(
            batch,
            is_local,
            start,
            zones,
            series.paired(part),
            lambda row: [fields[name][row] for name in values],
            known.array(lambda one: min(one.step, HOUR)),
        )
    stated = np.full(len(batch), UNSTATED)
    for row, said in enumerate(fields["available_at"]):
        if said is not None:
            stated[row] = seconds(said, zones[row])
    return intake.readings(batch, Readings(series, start, values, part, stated), 0)


def _drivers(intake: Intake, batch: Batch, messages: Sequence[Driver], delay: int) -> FactColumns:
    def times(one: Driver) -> tuple[int, int, int]:
        return (
            seconds(one.time, None),
            seconds(one.issued_at, None),
            stated_time(one.available_at, None),
        )

    time, issued_at, stated = np.array(
        batch.read(times, Labels.apart(messages), (0, 0, 0)).values
    ).T
    source, values = Labels.of([one.source for one in messages]), _values(messages)
    return intake.drivers(batch, Drivers(source, time, issued_at, values, stated), delay)


def _values(messages: Sequence[Driver]) -> dict[str, Floats] | list[dict[str, float]]:
    """As columns, if all the messages have the same names in the same order."""
    rows = [message.values for message in messages]
    if len(set(map(tuple, rows))) > 1:
        return rows
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}
