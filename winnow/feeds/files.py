"""Read the `[[files]]` of the settings."""

from collections.abc import Iterator
from glob import glob
from itertools import count
from pathlib import Path
from typing import Any

from winnow.feeds.intake import Intake, Origin
from winnow.schemas.errors import UserError
from winnow.schemas.inputs import DRIVER_TOPICS
from winnow.schemas.outputs import DeadLetter, stamp
from winnow.schemas.settings import FileFeed, Settings
from winnow.timeline.facts import Fact


def read_files(settings: Settings) -> Iterator[Fact | DeadLetter]:
    """What each line of each file says, in order. Raises UserError for a mostly bad file."""
    if not settings.files:
        raise UserError("The settings have no [[files]] to read. Add a table for each file.")
    intake, positions = Intake(settings), count()
    for feed in settings.files:
        for path in _paths(feed):
            taken, refused = 0, []
            for result in _read_lines(intake, feed, path, positions):
                if isinstance(result, DeadLetter):
                    refused.append(result)
                else:
                    taken += 1
                yield result
            if len(refused) > taken:
                raise UserError(f"{refused[0].where}: {refused[0].reason}")


def as_message(fact: Fact) -> dict[str, Any]:
    """The message that says this fact, with when it was known."""
    known = {"available_at": stamp(fact.available_at)}
    if fact.stream.topic in DRIVER_TOPICS:
        times = {"issued_at": stamp(fact.issued_at), "time": stamp(fact.time)}
        return {"source": fact.stream.name, **times, "values": fact.values, **known}
    values: dict[str, Any] = dict(fact.values)
    if fact.stream.topic == "availability":
        values = {"end": stamp(values["end"]), "available_mw": values["available_mw"]}
        values["reason"] = fact.part
    elif fact.part:
        values["part"] = fact.part
    if values.pop("curtailed", False):
        values["curtailed"] = True
    return {"series": fact.stream.name, "start": stamp(fact.time), **values, **known}


def _paths(feed: FileFeed) -> list[Path]:
    paths = [feed.path] if feed.path.is_file() else sorted(map(Path, glob(str(feed.path))))  # noqa: PTH207
    if not paths:
        raise UserError(f"{feed.path}: no such file. Check `path` under [[files]].")
    return paths


def _read_lines(
    intake: Intake, feed: FileFeed, path: Path, positions: Iterator[int]
) -> Iterator[Fact | DeadLetter]:
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if line.strip():
                origin = Origin(f"{path.name}, line {number}", next(positions))
                yield from intake.decode(feed.topic, line.strip(), origin)
