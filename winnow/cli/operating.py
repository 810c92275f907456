"""Commands for the operator of a live store."""

from pathlib import Path
from typing import Annotated

import typer

from winnow.cli.options import Config, SeriesName, series_named, settings_in, time_of, writing
from winnow.schemas.errors import UserError

commands = typer.Typer()
File = Annotated[Path, typer.Argument(metavar="FILE")]


def _time(option: str, text: str) -> object:
    return typer.Option(option, metavar="TIME", help=text)


@commands.command()
def reissue(
    config: Config,
    series: SeriesName,
    product: Annotated[
        str | None, typer.Option(metavar="NAME", help="By default the main one, as day_ahead.")
    ] = None,
) -> None:
    """Send the open forecast again from today's facts, as its next revision."""
    from winnow.cli.reissuing import reissue_forecast

    settings = settings_in(config)
    reissue_forecast(settings, series_named(settings, series), product)


@commands.command()
def withdraw(
    config: Config,
    topic: Annotated[str, typer.Argument(metavar="TOPIC", help="Such as weather or generation.")],
    name: Annotated[str, typer.Argument(metavar="NAME", help="The series or source.")],
    start: Annotated[str | None, _time("--from", "The first time that goes.")] = None,
    end: Annotated[str | None, _time("--to", "The first that stays. Without it, one goes.")] = None,
    issued_at: Annotated[str | None, _time("--issued-at", "Only this run, or all of it.")] = None,
    part: Annotated[str | None, typer.Option(metavar="NAME", help="Only this turbine.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count them.")] = False,
) -> None:
    """Take wrong facts back. From now on, forecasts and trainings pass them over."""
    from winnow.cli.withdrawing import withdraw_facts

    settings, texts = settings_in(config), {"start": start, "end": end, "issued_at": issued_at}
    times = {field: time_of(text, settings) for field, text in texts.items()}
    withdraw_facts(settings, topic, name, times, part, dry_run)


@commands.command()
def backup(
    config: Config,
    file: File,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing file.")] = False,
) -> None:
    """Copy the live store to one file. Workers may go on running."""
    from winnow.schemas.settings import sqlite_path
    from winnow.store.backup import back_up
    from winnow.store.store import Store

    url = settings_in(config).store.url
    with Store.existing(url) as store, writing(file):
        if file.exists() and (own := sqlite_path(url)) and file.samefile(own):
            raise UserError(f"{file} is the live store itself. Name another file.")
        if file.exists() and not force:
            raise UserError(f"{file} exists. Add --force to replace it, or name another file.")
        print(f"Saved {_contents(back_up(store.engine, file))} to {file.resolve()}")


@commands.command()
def restore(config: Config, file: File) -> None:
    """Fill an empty store, on either database, from a backup."""
    from winnow.store import backup as backups

    counts = backups.restore(file, settings_in(config).store.url)
    print(f"Restored {_contents(counts)}. Workers will read what came since from Kafka.")


def _contents(counts: dict[str, int]) -> str:
    return (
        f"{counts['facts']:,} facts, {counts['state']:,} models and records, "
        f"and {counts['messages']:,} messages"
    )
