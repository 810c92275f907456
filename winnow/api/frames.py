"""Check the columns of a user's DataFrames, and bring them to one type each."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from winnow.api.errors import ArgumentError
from winnow.schemas.inputs import DRIVER_TOPICS, MESSAGES
from winnow.schemas.table import did_you_mean

TIMES = ("start", "end", "time", "issued_at", "available_at")
NAMES = ("series", "source", "part", "reason")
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
        and frame.index.name not in TIMES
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
    """Times in UTC, figures as floats, and names as text with None for a missing one."""
    known = column.notna()
    if column.name in TIMES:
        if not isinstance(column.dtype, pd.DatetimeTZDtype):
            column = column.map({one: instant(one, where) for one in column[known].unique()})
        return pd.to_datetime(column, utc=True)
    if column.name in NAMES:
        return column.astype(str).astype(object).where(known, None)
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    is_a_time = column.dtype.kind in "mM"
    if len(bad := column[known & (is_a_time | ~np.isfinite(numbers))]):
        raise ArgumentError(f"{where} should hold numbers, and not {bad.iloc[0]!r}.")
    return numbers
