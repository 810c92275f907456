"""A replay as the terminal shows it."""

from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from winnow.cli.options import writing
from winnow.replay import replay_span, run_steps, store_of_files, write_topics
from winnow.reports.page import write_report
from winnow.reports.summary import summarise
from winnow.schemas.outputs import DeadLetter, stamp
from winnow.schemas.settings import Settings
from winnow.steps.processes import process_pool

_SERIES_SHOWN = 12


def replay_to(settings: Settings, out: Path, start: int | None, end: int | None) -> None:
    """Replay with progress bars, write the topics and the report, and print a summary."""
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        reading = progress.add_task("Reading files", total=None)
        with store_of_files(settings) as store:
            progress.update(reading, total=1, completed=1)
            first, last = replay_span(store, settings, start, end)
            bar = progress.add_task("Training", total=last - first)

            def show(due: int) -> None:
                progress.update(bar, completed=due - first, description=stamp(due)[:10])

            with process_pool() as pool:
                run_steps(store, settings, first, last, pool, show)
            summaries = [summarise(store, series, last) for series in settings.series.values()]
            with writing(out):
                write_topics(store, out)
                write_report(store, summaries, out / "report.html", last)
            refused = store.messages.count(DeadLetter)

    print(f"Replayed {stamp(first)} to {stamp(last)}.")
    for summary in summaries[:_SERIES_SHOWN]:
        print(f"\n{summary.series.name} ({summary.series.kind})")
        print(*(f"  {line}" for line in summary.story()), sep="\n")
    if len(summaries) > _SERIES_SHOWN:
        print(f"\nThe report has {len(summaries) - _SERIES_SHOWN} more series.")
    if refused:
        print(f"\n{refused} lines could not be taken: see {out / 'dead-letters.jsonl'}")
    print(f"\nReport: {(out / 'report.html').resolve()}")
