"""From checked DataFrames to facts. Each row is held to the same rules as a file's."""

import warnings
from collections.abc import Iterator
from itertools import repeat, takewhile
from pathlib import Path
from traceback import extract_stack
from typing import Any

import pandas as pd

from winnow.api.errors import ArgumentError
from winnow.api.frames import NAMES, TIMES
from winnow.feeds.intake import Intake
from winnow.feeds.letters import Origin, dead_letter
from winnow.schemas.inputs import DRIVER_TOPICS, MESSAGES
from winnow.schemas.mapping import MAIN_FIELDS
from winnow.schemas.outputs import DeadLetter, stamp
from winnow.timeline.archive import Piece, piece_of
from winnow.timeline.facts import Fact, RefusedReading

Results = Iterator[Fact | DeadLetter]
_HERE = str(Path(__file__).parent)


def facts_of(intake: Intake, frame: pd.DataFrame, argument: str, topic: str) -> Piece:
    """Rows that cannot be true are left out with a warning, or are an error if most are."""
    read = (
        _drivers if topic in DRIVER_TOPICS else _notices if topic == "availability" else _readings
    )
    origins = (Origin(f"{argument}, row {label}", n) for n, label in enumerate(frame.index))
    facts, refused = list[Fact](), list[DeadLetter]()
    for result in read(intake, frame, topic, origins):
        if isinstance(result, Fact):
            facts.append(result)
        else:
            refused.append(result)
    if refused:
        first = f"{refused[0].where}: {refused[0].reason}"
        if len(refused) > len(facts):
            raise ArgumentError(first)
        _warn(f"{len(refused):,} of {len(frame):,} rows are left out. The first is {first}")
    return piece_of([*facts, *(one.mark for one in refused if isinstance(one, RefusedReading))])


def _readings(
    intake: Intake, frame: pd.DataFrame, topic: str, origins: Iterator[Origin]
) -> Results:
    """A row without its figure is a gap, unless the topic takes that as an announcement."""
    field = MAIN_FIELDS[topic]
    is_needed = MESSAGES[topic].model_fields[field].is_required()
    names, parts = frame["series"].tolist(), frame.get("part", pd.Series("", frame.index)).tolist()
    starts, stated = _seconds(frame, "start"), _seconds(frame, "available_at")
    rows = zip(names, starts, _figures(frame), parts, stated, origins, strict=False)
    for name, start, values, part, known_at, origin in rows:
        if is_needed and field not in values:
            continue
        if name is None or start is None:
            yield dead_letter(topic, origin, "it has no series or no start", None)
        else:
            said = None if known_at is None else stamp(known_at)
            yield intake.mapped(topic, name, start, values, part or "", said, origin, 0)


def _drivers(intake: Intake, frame: pd.DataFrame, topic: str, origins: Iterator[Origin]) -> Results:
    times = (_seconds(frame, name) for name in ("time", "issued_at", "available_at"))
    rows = zip(frame["source"].tolist(), *times, _figures(frame), origins, strict=False)
    for source, time, issued_at, stated, values, origin in rows:
        if not values:
            continue
        try:
            if None in (source, time, issued_at):
                raise ValueError("it has no source, no time or no issued_at")
            yield intake.driver(topic, source, time, issued_at, values, origin, 0, stated)
        except ValueError as error:
            yield dead_letter(topic, origin, str(error), None)


def _notices(intake: Intake, frame: pd.DataFrame, topic: str, origins: Iterator[Origin]) -> Results:
    for row, origin in zip(frame.to_dict("records"), origins, strict=True):
        yield intake.take(topic, {k: v for k, v in row.items() if pd.notna(v)}, origin)


def _seconds(frame: pd.DataFrame, name: str) -> Any:
    """Each row's time since 1970, and None where it has none."""
    if name not in frame:
        return repeat(None)
    known = frame[name].notna()
    seconds = pd.Series(frame[name].dt.as_unit("s").array.asi8, dtype=object)
    return seconds.where(known.to_numpy(), None).tolist()


def _figures(frame: pd.DataFrame) -> Iterator[dict[str, float]]:
    """Each row's numbers by name, without those that are missing."""
    names = [name for name in frame if name not in (*TIMES, *NAMES)]
    for row in zip(*(frame[name].tolist() for name in names), strict=True):
        yield {name: value for name, value in zip(names, row, strict=True) if value == value}


def _warn(text: str) -> None:
    """In the name of the user's own line, however deep the call is."""
    ours = takewhile(lambda call: call.filename.startswith(_HERE), reversed(extract_stack()))
    warnings.warn(text, stacklevel=1 + len(list(ours)))
