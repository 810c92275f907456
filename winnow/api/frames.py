"""From a user's DataFrames to facts. Each row is checked as its message would be."""

import warnings
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from traceback import extract_stack
from typing import Any

import pandas as pd

from winnow.api.errors import ArgumentError
from winnow.feeds.intake import Intake
from winnow.feeds.letters import Origin
from winnow.schemas.inputs import DRIVER_TOPICS, MESSAGES
from winnow.schemas.mapping import MAIN_FIELDS
from winnow.schemas.outputs import DeadLetter
from winnow.schemas.series import did_you_mean
from winnow.timeline.archive import Piece, piece_of
from winnow.timeline.facts import Fact, RefusedReading

_HERE = str(Path(__file__).parent)
_TIMES = ("start", "end", "time", "issued_at", "available_at")
_NAMES = ("series", "source", "part")
ABOUT_A_DRIVER = ("series", "source", "issued_at", "time", "available_at")
_CURES = {
    "issued_at": "It is when each value came out, so that no forecast sees it earlier. For 05:00 "
    'on the day before: issued_at = time.dt.normalize() - pd.Timedelta("19h").',
    "available_at": "It is when each was announced. For one that was not, give its start.",
}


def instant(given: Any, name: str) -> datetime:
    """A time that says which zone it is in."""
    try:
        moment = datetime.fromisoformat(given) if isinstance(given, str) else given
    except ValueError:
        moment = None
    if not isinstance(moment, datetime) or moment is pd.NaT:
        raise ArgumentError(f'{name} should be a time, such as "2024-03-01T09:00Z", not {given!r}.')
    if moment.tzinfo is None:
        raise ArgumentError(
            f"{name} has no time zone in {given!s}. Add an offset, such as Z or +08:00, or for a "
            'column use pd.to_datetime(column).dt.tz_localize("Europe/Berlin").'
        )
    return moment


def checked(frame: Any, argument: str, topic: str, field: str | None = None) -> pd.DataFrame:
    """The frame with its messages' columns, in their types. `field` is the one that is forecast."""
    if not isinstance(frame, pd.DataFrame):
        raise ArgumentError(f"{argument} should be a DataFrame, not {type(frame).__name__}.")
    is_driver, fields = topic in DRIVER_TOPICS, MESSAGES[topic].model_fields
    time = "time" if is_driver else "start"
    if (
        isinstance(frame.index, pd.DatetimeIndex)
        and time not in frame
        and frame.index.name not in _TIMES
    ):
        frame = frame.rename_axis(time)
    if named := [name for name in frame.index.names if name in fields and name not in frame]:
        frame = frame.reset_index(named)
    frame = frame.rename(columns=str)
    required = {name for name, one in fields.items() if one.is_required()} | {field or time}
    required |= {"available_at"} if topic == "availability" else set()
    required -= {"series", "source", "values"}
    _check_columns(frame, argument, sorted(required), [] if is_driver else fields)
    if is_driver and set(frame) <= set(ABOUT_A_DRIVER):
        raise ArgumentError(f"{argument} needs a column for each value, such as wind_speed_100m.")
    return frame.assign(**{name: _column(frame[name], f"{argument}.{name}") for name in frame})


def facts_of(intake: Intake, frame: pd.DataFrame, argument: str, topic: str) -> Piece:
    """The facts of a `checked` frame. Rows that cannot be true are left out, with a warning."""
    facts, refused = list[Fact](), list[DeadLetter]()
    for position, (label, message) in enumerate(_messages(frame, topic)):
        result = intake.take(topic, message, Origin(f"{argument}, row {label}", position))
        if isinstance(result, Fact):
            facts.append(result)
        else:
            refused.append(result)
    if refused:
        reason = refused[0].reason
        if len(refused) > len(facts):
            raise ArgumentError(f"{refused[0].where}: {reason}")
        left_out = f"{len(refused):,} of {len(frame):,} rows are left out"
        _warn(f"{left_out}. The first is {refused[0].where}: {reason}")
    return piece_of([*facts, *(one.mark for one in refused if isinstance(one, RefusedReading))])


def _warn(text: str) -> None:
    """In the name of the user's own line, however deep the call is."""
    ours = takewhile(lambda call: call.filename.startswith(_HERE), reversed(extract_stack()))
    warnings.warn(text, stacklevel=1 + len(list(ours)))


def _check_columns(frame: pd.DataFrame, argument: str, required: Sequence[str], known: Any) -> None:
    """Without `known`, any other column is welcome."""
    present = ", ".join(frame.columns[:12])
    if len(twice := frame.columns[frame.columns.duplicated()]):
        raise ArgumentError(f"{argument} has two columns called {twice[0]!r}. Drop or rename one.")
    for name in required:
        if name not in frame:
            cure = _CURES.get(name, "Rename the one that holds it.")
            raise ArgumentError(f"{argument} has no column {name!r} among {present}. {cure}")
    for name in frame if known else ():
        if name not in known:
            hint = (
                did_you_mean(name, known) or " Drop it or, if it is a driver, move it to drivers."
            )
            raise ArgumentError(
                f"{argument} has a column {name!r}, but takes only {', '.join(known)}.{hint}"
            )


def _column(column: pd.Series, where: str) -> pd.Series:
    """As Python's own objects, with None for what is missing."""
    known = column.notna()
    if column.name in _TIMES:
        if not isinstance(column.dtype, pd.DatetimeTZDtype):
            column = column.map({one: instant(one, where) for one in column[known].unique()})
        column = pd.to_datetime(column, utc=True).dt.to_pydatetime().set_axis(column.index)
    elif column.name in _NAMES:
        column = column.astype(str)
    elif column.name not in ("curtailed", "reason"):
        numbers = pd.to_numeric(column, errors="coerce")
        if column.dtype.kind in "mM" or len(bad := column[known & numbers.isna()]):
            example = column.iloc[0] if column.dtype.kind in "mM" else bad.iloc[0]
            raise ArgumentError(f"{where} should hold numbers, and not {example!r}.")
        column = numbers.astype(float)
    return column.astype(object).where(known, None)


def _messages(frame: pd.DataFrame, topic: str) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Each row's label and message. A row whose figures are missing is a gap, and no error."""
    names = list(frame)
    figure = "values" if topic in DRIVER_TOPICS else MAIN_FIELDS.get(topic)
    may_lack_it = figure is None or not MESSAGES[topic].model_fields[figure].is_required()
    for label, *cells in frame.itertuples(name=None):
        message = {name: cell for name, cell in zip(names, cells, strict=True) if cell is not None}
        if topic in DRIVER_TOPICS:
            values = {n: message.pop(n) for n in names if n in message and n not in ABOUT_A_DRIVER}
            message |= {"values": values} if values else {}
        if may_lack_it or figure in message:
            yield label, message
