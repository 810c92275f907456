"""The `winnow` command. Each command imports its own work, so that `--help` is instant."""

import sys

import typer

from winnow.cli import exporting, offline, operating, service, valuing
from winnow.schemas.errors import UserError

app = typer.Typer(
    help="Forecasts and bid advice for wind and solar farms, power traders and grid planners.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(offline.commands)
app.add_typer(service.commands)
app.add_typer(operating.commands)
app.add_typer(exporting.commands)
app.add_typer(valuing.commands)


def main() -> None:
    """Run a command. A user's mistake exits 2 with one message."""
    try:
        app()
    except UserError as mistake:
        print(mistake, file=sys.stderr)
        sys.exit(2)
    except Exception as error:
        from winnow.store.database import DATABASE_AWAY, database_failed

        if not isinstance(error, DATABASE_AWAY):
            raise
        print(database_failed(error), file=sys.stderr)
        sys.exit(2)
