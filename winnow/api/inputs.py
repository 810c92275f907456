"""A Forecaster's arguments, sorted into the service's input topics."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from winnow.api.errors import ArgumentError
from winnow.api.frame_facts import facts_of
from winnow.api.frames import ABOUT_A_DRIVER, checked
from winnow.feeds.intake import Intake
from winnow.kinds.kind import Kind
from winnow.schemas.inputs import DRIVER_TOPICS
from winnow.schemas.settings import Settings
from winnow.timeline.archive import Piece
from winnow.timeline.quality import is_weather

SHARED_SOURCE = "shared"
"""The source of a pool's drivers that name none."""


@dataclass(frozen=True)
class Inputs:
    """Checked frames, each with the argument that it came as and its topic."""

    frames: list[tuple[str, str, pd.DataFrame]]

    @classmethod
    def of(cls, kind: Kind, **arguments: Any) -> "Inputs":
        """From `readings`, `drivers`, and frames under the names of their topics."""
        frames: list[tuple[str, str, pd.DataFrame]] = []
        for argument, given in arguments.items():
            if given is None or (isinstance(given, pd.DataFrame) and not len(given)):
                continue
            if argument == "readings":
                frames.append(
                    (argument, kind.topic, checked(given, argument, kind.topic, kind.field))
                )
            elif argument == "drivers":
                frames += _by_topic(checked(given, argument, kind.driver_topic), kind)
            elif argument in (*DRIVER_TOPICS, "availability"):
                frames.append((argument, argument, checked(given, argument, argument)))
            else:
                raise ArgumentError(
                    f"There is no argument {argument!r}. The other frames are weather, indicators "
                    "and availability, and settings go to Forecaster() itself."
                )
        return cls(frames)

    def series(self) -> list[str]:
        """The names in the readings, where they have that column."""
        own = [frame for argument, _, frame in self.frames if argument == "readings"]
        return sorted({name for frame in own for name in frame.get("series", ()) if name})

    def sources(self, series: Sequence[str]) -> list[str]:
        """The drivers' sources."""
        drivers = [_named(frame, t, series) for _, t, frame in self.frames if t in DRIVER_TOPICS]
        return sorted({name for frame in drivers for name in frame["source"] if name})

    def pieces(self, settings: Settings) -> list[Piece]:
        """The facts of each frame."""
        intake, names, pieces = Intake(settings), list(settings.series), []
        for argument, topic, frame in self.frames:
            frame = _named(frame, topic, names)
            column, known = ("series", names)
            if topic in DRIVER_TOPICS:
                column, known = "source", list(intake.roster.sources)
            _check_names(frame, argument, column, known)
            pieces.append(facts_of(intake, frame, argument, topic))
        return pieces


def _by_topic(drivers: pd.DataFrame, kind: Kind) -> list[tuple[str, str, pd.DataFrame]]:
    """A column with the name of a weather quantity is weather, whatever the kind."""
    about = [name for name in drivers if name in ABOUT_A_DRIVER]
    topics = {
        n: "weather" if is_weather(n) else kind.driver_topic for n in drivers if n not in about
    }
    return [
        ("drivers", topic, drivers[about + [name for name in topics if topics[name] == topic]])
        for topic in sorted(set(topics.values()))
    ]


def _named(frame: pd.DataFrame, topic: str, series: Sequence[str]) -> pd.DataFrame:
    """With the column that says whose each row is."""
    if topic in DRIVER_TOPICS:
        if "series" in frame and "source" not in frame:
            _check_names(frame, topic, "series", series)
            return frame.rename(columns={"series": "source"})
        source = series[0] if len(series) == 1 else SHARED_SOURCE
        return frame if "source" in frame else frame.assign(source=source)
    if "series" not in frame and len(series) > 1:
        raise ArgumentError(f"The {topic} frame needs a column 'series', since there are several.")
    return frame if "series" in frame else frame.assign(series=series[0])


def _check_names(frame: pd.DataFrame, what: str, column: str, known: Sequence[str]) -> None:
    if unknown := set(frame[column]) - {*known, None}:
        raise ArgumentError(
            f"The {what} frame has the {column} {min(unknown)!r}, but this forecaster has only "
            f"{', '.join(known[:12])}. Leave it out, or `fit` with it."
        )
