"""Commands that need no broker."""

import time
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from winnow.cli.options import (
    Config,
    From,
    TableChoice,
    To,
    UnitChoice,
    settings_in,
    time_of,
    writing,
)

commands = typer.Typer()
Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="Where the results go.")]


@commands.command()
def demo(out: Out = Path("winnow-demo")) -> None:
    """Replay the packaged sample and write the report."""
    from winnow.cli.replaying import replay_to
    from winnow.demo.scenario import END, START, begin_slow_series, write_demo
    from winnow.demo.story import INTRODUCTION, story

    print(INTRODUCTION, flush=True)
    with writing(out):
        config = write_demo(out)
    settings = settings_in(config)
    begin = partial(begin_slow_series, settings=settings)
    with replay_to(settings, out, START, END, begin) as replayed:
        print(*story(replayed.summaries), f"Report: {replayed.report}", sep="\n")


@commands.command()
def init(
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...")] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where it goes.")] = Path("winnow.toml"),
    timezone: Annotated[str | None, typer.Option(metavar="ZONE", help="As Asia/Tokyo.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing file.")] = False,
    formats: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Formats of your own to recognise.")
    ] = None,
    latitude: Annotated[
        float | None, typer.Option(min=-90, max=90, metavar="NORTH", help="To fetch weather there.")
    ] = None,
    longitude: Annotated[
        float | None,
        typer.Option(min=-180, max=180, metavar="EAST", help="Negative in the Americas."),
    ] = None,
) -> None:
    """Write a commented settings file, drafted from your data files if you name any."""
    from winnow.cli.drafting import write_draft

    write_draft(files or [], out, timezone, force, formats or [], latitude, longitude)


@commands.command()
def check(config: Config) -> None:
    """Say what the [[files]] hold for each series, and what looks wrong. Trains nothing."""
    from winnow.progress import progress_bar
    from winnow.replay import store_of_files
    from winnow.views.check import check_lines
    from winnow.views.tally import Tally

    settings, tally = settings_in(config), Tally()
    with progress_bar("Reading files") as show, store_of_files(settings, tally.add, show) as store:
        show("Checking")
        lines = list(check_lines(store, settings, tally))
    print(*lines, sep="\n")


@commands.command()
def forecast(
    config: Config,
    at: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Use what was known at this ISO 8601 time, or now."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A .csv, an .xlsx or a .jsonl.")
    ] = None,
    table: TableChoice = None,
    unit: UnitChoice = None,
    scenario: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="Other indicators, to forecast from too. May be repeated."
        ),
    ] = None,
) -> None:
    """Give the next forecasts, bids and offers from the [[files]]. It needs no Kafka.

    By default it is as of now or, for files that end in the past, the last gate that they allow.
    What it learns is kept beside the settings, so the next run reads and trains only what is new.
    """
    from winnow.cli.forecasting import forecast_to

    settings = settings_in(config)
    now = int(time.time())
    when = now if at == "now" else time_of(at, settings)
    if not forecast_to(settings, config, when, now, out, table, unit, scenario or []):
        raise typer.Exit(1)


@commands.command()
def replay(config: Config, out: Out, start: From = None, end: To = None) -> None:
    """Run the service on the [[files]], with a simulated clock.

    What was known before --from is history. By default the last quarter of the readings is run.
    """
    from winnow.cli.replaying import replay_to, tell

    settings = settings_in(config)
    with replay_to(settings, out, time_of(start, settings), time_of(end, settings)) as replayed:
        tell(replayed)


@commands.command()
def compare(
    config: Config,
    models: Annotated[str, typer.Option(metavar="A,B", help="By default, all.")] = "",
    seeds: Annotated[int, typer.Option(min=1, help="How often each is trained.")] = 3,
    out: Out = Path(),
) -> None:
    """Train models on the first 80% of the [[files]]' days, and compare them on the rest."""
    from winnow.forecaster import compare as experiment
    from winnow.progress import progress_bar
    from winnow.replay import store_of_files
    from winnow.steps.processes import process_pool
    from winnow.views.comparison import table_of, write_comparison

    settings, names = settings_in(config), models.replace(",", " ").split()
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
    with (
        progress_bar("Reading files") as show,
        store_of_files(settings, show=show) as store,
        process_pool() as processes,
    ):
        trials = experiment.compare(store.facts, settings, names, seeds, processes, show)
    for kind, rows in trials.groupby("kind"):
        print(f"{kind}, {rows.series.nunique()} series\n{table_of(rows).to_string()}\n")
    with writing(out):
        write_comparison(trials, out)
    print(f"Chart: {(out / 'compare.html').resolve()}")
