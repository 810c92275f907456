"""From checked DataFrames to facts. Each row is held to the same rules as a file's."""

import warnings
from itertools import takewhile
from pathlib import Path
from traceback import extract_stack

import numpy as np
import pandas as pd

from winnow.api.errors import ArgumentError
from winnow.api.frames import NAMES, TIMES
from winnow.feeds.batch import Batch
from winnow.feeds.intake import Drivers, Intake, Readings
from winnow.feeds.known_times import UNSTATED
from winnow.feeds.labels import Labels
from winnow.feeds.letters import Origins
from winnow.feeds.local_clock import LocalClock
from winnow.feeds.own_messages import take_messages
from winnow.feeds.pieces import piece_from
from winnow.feeds.results import Results, has_none
from winnow.schemas.inputs import DRIVER_TOPICS, MESSAGES
from winnow.schemas.mapping import MAIN_FIELDS
from winnow.timeline.archive import Piece
from winnow.timeline.arrays import Floats, Ints

_HERE = str(Path(__file__).parent)


def facts_of(intake: Intake, frame: pd.DataFrame, argument: str, topic: str) -> Piece:
    """Rows that cannot be true are left out with a warning, or are an error if most are."""
    read = (
        _drivers if topic in DRIVER_TOPICS else _notices if topic == "availability" else _readings
    )
    origins = Origins.in_file(
        lambda row: f"{argument}, row {frame.index[row : row + 1].tolist()[0]}",
        np.arange(len(frame)),
    )
    results = read(intake, Batch(topic, origins, lambda _: None), frame)
    if refused := [letter for _, letter in results.letters()]:
        first = f"{refused[0].where}: {refused[0].reason}"
        if 2 * len(refused) > len(results):
            raise ArgumentError(first)
        _warn(f"{len(refused):,} of {len(frame):,} rows are left out. The first is {first}")
    return piece_from([results])


def _readings(intake: Intake, batch: Batch, frame: pd.DataFrame) -> Results:
    """A row without its figure is a gap, unless the topic takes that as an announcement."""
    field, values, start = MAIN_FIELDS[batch.topic], _figures(frame), _seconds(frame, "start")
    if MESSAGES[batch.topic].model_fields[field].is_required():
        batch.drop(np.isnan(values[field]))
    is_nameless = frame["series"].isna().to_numpy()
    batch.refuse(is_nameless | (start == UNSTATED), "it has no series or no start")
    series, part = _names(frame, "series"), _names(frame, "part")
    said = Readings(series, start, values, part, _seconds(frame, "available_at"))
    return batch.results(intake.readings(batch, said, 0))


def _drivers(intake: Intake, batch: Batch, frame: pd.DataFrame) -> Results:
    time, issued_at, stated = (_seconds(frame, n) for n in ("time", "issued_at", "available_at"))
    values = _figures(frame)
    batch.drop(has_none(values.values()))
    batch.refuse(
        frame["source"].isna().to_numpy() | (time == UNSTATED) | (issued_at == UNSTATED),
        "it has no source, no time or no issued_at",
    )
    said = Drivers(_names(frame, "source"), time, issued_at, values, stated)
    return batch.results(intake.drivers(batch, said, 0))


def _notices(intake: Intake, batch: Batch, frame: pd.DataFrame) -> Results:
    items = [{k: v for k, v in row.items() if pd.notna(v)} for row in frame.to_dict("records")]
    return take_messages(intake, batch, items, LocalClock())


def _names(frame: pd.DataFrame, column: str) -> Labels[str]:
    """Each row's name, and "" where it has none."""
    if column not in frame:
        return Labels.same("", len(frame))
    return Labels.of(frame[column].fillna("").tolist())


def _seconds(frame: pd.DataFrame, name: str) -> Ints:
    """Each row's time since 1970, and UNSTATED where it has none."""
    if name not in frame:
        return np.full(len(frame), UNSTATED)
    return np.where(frame[name].notna(), frame[name].dt.as_unit("s").array.asi8, UNSTATED)


def _figures(frame: pd.DataFrame) -> dict[str, Floats]:
    return {name: frame[name].to_numpy(float) for name in frame if name not in (*TIMES, *NAMES)}


def _warn(text: str) -> None:
    """In the name of the user's own line, however deep the call is."""
    ours = takewhile(lambda call: call.filename.startswith(_HERE), reversed(extract_stack()))
    warnings.warn(text, stacklevel=1 + len(list(ours)))
