"""Commands for the live service."""

import signal
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from winnow.cli.options import Config, From, To, settings_in, time_of, writing
from winnow.schemas.errors import UserError
from winnow.schemas.roles import Role

commands = typer.Typer()


@commands.command()
def feed(
    config: Config,
    show: Annotated[bool, typer.Option("--print", help="Print JSON Lines instead.")] = False,
) -> None:
    """Publish the [[files]] to Kafka. Lines that cannot be taken are named on standard error."""
    from winnow.cli.feeding import feed_files

    feed_files(settings_in(config), show)


@commands.command()
def weather(
    config: Config,
    start: Annotated[
        str | None, typer.Option("--from", metavar="TIME", help="Runs that began from this time.")
    ] = None,
    end: Annotated[
        str | None,
        typer.Option("--to", metavar="TIME", help="Up to this one. Alone: the newest run by then."),
    ] = None,
    show: Annotated[bool, typer.Option("--print", help="Print JSON Lines instead.")] = False,
) -> None:
    """Fetch the newest weather runs, or the archived ones of a span, and publish them to Kafka."""
    from winnow.cli.fetching import fetch_weather

    settings = settings_in(config)
    first, last = time_of(start, settings), time_of(end, settings)
    fetch_weather(settings, first, last, int(time.time()), show)


@commands.command()
def worker(
    config: Config,
    start: From = None,
    end: To = None,
    role: Annotated[
        Role, typer.Option(help="jobs trains and revalues, and stream does the rest.")
    ] = Role.ALL,
    json_logs: Annotated[
        bool | None, typer.Option("--json-logs/--text-logs", help="JSON, unless on a terminal.")
    ] = None,
) -> None:
    """Run the service on the wall clock or, with --from and --to, on a simulated one."""
    # Until the worker has its own handler. Importing takes seconds, and nothing is begun yet.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(bool(start)))
    from winnow.agents.worker import Worker
    from winnow.streams.logs import start_logging

    settings = settings_in(config)
    first, last = time_of(start, settings), time_of(end, settings)
    span = None if first is None or last is None or first >= last else (first, last)
    if span is None and (start or end):
        raise UserError("A simulated clock needs both --from and a later --to.")
    start_logging(not sys.stderr.isatty() if json_logs is None else json_logs)
    Worker(settings, role, span).run()


@commands.command()
def tail(
    config: Config,
    topic: Annotated[str, typer.Argument(metavar="TOPIC", help="Such as forecasts, or a `from`.")],
    last: Annotated[
        int | None, typer.Option(min=0, help="Begin this many from each partition's end.")
    ] = None,
    follow: Annotated[bool, typer.Option(help="Wait for new messages.")] = True,
) -> None:
    """Print a topic's messages as JSON Lines, from its beginning."""
    from winnow.streams import tail as topics

    settings = settings_in(config)
    if topic in {stream.origin for stream in settings.streams}:
        values = topics.tail_stream(settings, topic, last, follow)
    else:
        values = topics.tail(settings.kafka, topic, last, follow)
    for value in values:
        sys.stdout.buffer.write(value + b"\n")
        sys.stdout.buffer.flush()


@commands.command()
def retake(
    config: Config,
    file: Annotated[
        Path | None, typer.Option("--file", metavar="FILE", help="Edited letters, as JSON Lines.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Publish nothing.")] = False,
) -> None:
    """Take dead letters in again after a fix, by default those of the live store."""
    from winnow.cli.retaking import retake_letters

    retake_letters(settings_in(config), file, dry_run)


@commands.command()
def status(config: Config) -> None:
    """Show the health of the service and of each series, from the live store."""
    from winnow.store.clock import current_time
    from winnow.store.store import Store
    from winnow.views.status import service_lines, status_lines

    settings = settings_in(config)
    with Store.existing(settings.store.url) as store:
        print(*service_lines(store), sep="\n", flush=True)
        print(*status_lines(store, settings, current_time(store.engine)), sep="\n")


@commands.command()
def report(
    config: Config,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where it goes.")] = Path("report.html"),
) -> None:
    """Write the report from the live store."""
    from winnow.store.clock import current_time
    from winnow.store.store import Store
    from winnow.views.report import write_report
    from winnow.views.summary import summarise

    settings = settings_in(config)
    with Store.existing(settings.store.url) as store, writing(out):
        summaries = summarise(store, settings, current_time(store.engine))
        write_report(summaries, out, settings.weather)
    print(f"Report: {out.resolve()}")


@commands.command()
def serve(
    config: Config,
    replay: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Show this replay, and not the live store.")
    ] = None,
    listen: Annotated[
        str, typer.Option(metavar="HOST:PORT", help="Off loopback, it needs WINNOW_SERVE_TOKEN.")
    ] = "127.0.0.1:8080",
    names: Annotated[
        list[str] | None, typer.Option("--host", metavar="NAME", help="A name to answer to.")
    ] = None,
) -> None:
    """Serve the report's pages, live, and a read-only API."""
    from winnow.cli.serving import serve_pages

    serve_pages(settings_in(config), replay, listen, names or [])
