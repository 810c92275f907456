"""`winnow init` as the terminal shows it."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from winnow.cli.options import writing
from winnow.feeds.draft.coordinates import Coordinates
from winnow.feeds.draft.settings import draft_settings
from winnow.feeds.draft.toml import CONFIRM
from winnow.schemas.errors import UserError, complaint
from winnow.schemas.series import Zone
from winnow.steps.processes import collect_garbage_seldom


def write_draft(
    files: list[Path],
    out: Path,
    timezone: str | None,
    force: bool,
    formats: list[Path],
    latitude: float | None,
    longitude: float | None,
) -> None:
    """Write the settings, and list the lines that are guesses."""
    if out.exists() and not force:
        raise UserError(f"{out} exists. Add --force to replace it, or choose another --out.")
    try:
        TypeAdapter(Zone | None).validate_python(timezone)
    except ValidationError as invalid:
        raise UserError(f"--timezone {complaint(invalid.errors()[0])}") from None
    place = None if latitude is None or longitude is None else Coordinates(latitude, longitude)
    if place is None and (latitude, longitude) != (None, None):
        raise UserError("Give both --latitude and --longitude, or neither.")
    collect_garbage_seldom()
    text = draft_settings(files, out.resolve().parent, timezone, formats, place)
    with writing(out):
        out.write_text(text, encoding="utf-8")
    print(f"Wrote {out}. Confirm these lines, and then run `winnow check {out}`:")
    for number, line in enumerate(text.split("\n"), 1):
        if f"# {CONFIRM}: " in line:
            print(f"{number:4}  {line.replace(f'{CONFIRM}: ', '')}")
