"""`winnow export`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from winnow.cli.options import (
    Config,
    TableChoice,
    UnitChoice,
    series_named,
    settings_in,
    spare_the_files,
    writing,
)
from winnow.schemas.errors import UserError

commands = typer.Typer()


@commands.command()
def export(
    config: Config,
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv or an .xlsx.")],
    replay: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Read a replay's output, not the live store.")
    ] = None,
    table: TableChoice = None,
    unit: UnitChoice = None,
    series: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this one. May be repeated.")
    ] = None,
    product: Annotated[str | None, typer.Option(metavar="NAME", help="Such as day_ahead.")] = None,
    day: Annotated[
        datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Only this local day.")
    ] = None,
    days: Annotated[
        int | None, typer.Option(min=1, max=36_600, help="This many days from --day.")
    ] = None,
    every_issue: Annotated[
        bool, typer.Option("--every-issue", help="Not only the newest forecast of each interval.")
    ] = False,
) -> None:
    """Write forecasts, bids and offers in each series' local time."""
    from winnow.store.store import Store
    from winnow.views.export import write_export
    from winnow.views.selection import Selection, from_replay, from_store
    from winnow.views.units import OtherUnit

    if days and not day:
        raise UserError("--days counts from --day, so give that too.")
    settings = settings_in(config)
    spare_the_files(out, settings)
    chosen = {name: series_named(settings, name) for name in series or settings.series}
    wanted = Selection(
        chosen,
        product,
        day.date() if day else None,
        days or 1,
        every_issue,
        OtherUnit(unit, chosen),
    )
    if replay:
        entries = from_replay(replay, wanted)
    else:
        with Store.existing(settings.store.url) as store:
            entries = from_store(store, wanted)
    with writing(out):
        counts = write_export(entries, out, table)
    print(f"{out.resolve()}: {', '.join(f'{n:,} rows of {name}' for name, n in counts.items())}")
