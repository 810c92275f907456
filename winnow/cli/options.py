"""Arguments that several commands take."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo

import typer

from winnow.schemas.errors import UserError

if TYPE_CHECKING:
    from winnow.schemas.series import Series
    from winnow.schemas.settings import Settings

Config = Annotated[Path, typer.Argument(metavar="CONFIG", help="The settings file.")]
SeriesName = Annotated[str, typer.Argument(metavar="SERIES")]
From = Annotated[
    str | None,
    typer.Option("--from", metavar="TIME", help="Steps run from this ISO 8601 time."),
]
To = Annotated[str | None, typer.Option("--to", metavar="TIME", help="And up to this one.")]


class Table(StrEnum):
    """What an export can hold."""

    FORECASTS = "forecasts"
    BIDS = "bids"
    OFFERS = "offers"
    POINTS = "96-point"


UnitChoice = Annotated[
    str | None, typer.Option("--unit", metavar="UNIT", help="For forecasts, such as GWh or 万kWh.")
]
TableChoice = Annotated[
    Table | None, typer.Option(help="By default a CSV has forecasts, and a workbook all.")
]


def settings_in(config: Path) -> "Settings":
    """Read the settings file."""
    from winnow.config import load_settings

    return load_settings(config)


def time_of(text: str | None, settings: "Settings") -> int | None:
    """A time from the command line. Without an offset it is in the series' time zone."""
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise UserError(f"{text!r} is not a time. Write it like 2024-03-01T09:00Z.") from None
    if moment.tzinfo is None:
        zones = {series.timezone for series in settings.series.values()}
        if len(zones) > 1:
            raise UserError(f"The series have several time zones, so {text} needs an offset or Z.")
        moment = moment.replace(tzinfo=ZoneInfo(zones.pop()))
    return int(moment.timestamp())


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report a place that cannot be written to as the user's to mend."""
    try:
        yield
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None


def spare_the_files(out: Path, settings: "Settings") -> None:
    """Raises UserError for an output that would overwrite one of the `[[files]]`, or join them."""
    place = out.resolve()
    for feed in settings.files:
        if place == (pattern := feed.path.resolve()) or place.match(str(pattern)):
            raise UserError(f"--out {out} would be one of the [[files]]. Choose another name.")


def series_named(settings: "Settings", name: str) -> "Series":
    """The series that a command names."""
    from winnow.schemas.table import did_you_mean

    if name not in settings.series:
        raise UserError(
            f"The settings have no series {name!r}.{did_you_mean(name, settings.series)}"
        )
    return settings.series[name]
