"""A replay as the terminal shows it."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from winnow.cli.options import writing
from winnow.forecaster.plans import late_plans
from winnow.progress import progress_bar
from winnow.replay import keep_store, replay_span, run_steps, store_of_files, write_topics
from winnow.schemas.outputs import DeadLetter, stamp
from winnow.schemas.settings import Settings
from winnow.steps.processes import process_pool
from winnow.store.store import Store
from winnow.views.report import write_report
from winnow.views.summary import Summary, summarise

_SERIES_SHOWN = 12


class Replayed(NamedTuple):
    """What is left to tell, once the files are written."""

    start: int
    summaries: list[Summary]
    refused: int
    report: Path
    notes: list[str]


@contextmanager
def replay_to(
    settings: Settings,
    out: Path,
    start: int | None,
    end: int | None,
    prepare: Callable[[Store], object] = lambda store: None,
) -> Iterator[Replayed]:
    """Replay with a progress bar, and write the topics, the store and the report.

    `prepare` gets the store once the files are in it. The summaries can be read within the block.
    """
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        with progress_bar("Reading files") as show:
            store = stack.enter_context(store_of_files(settings, show=show, span=(start, end)))
            show("Training")
            prepare(store)
            first, last = replay_span(store, settings, start, end)
            with process_pool() as processes:
                run_steps(store, settings, first, last, processes, show)
            show("Writing the report")
            summaries = summarise(store, settings, last)
            with writing(out):
                write_topics(store, out)
                keep_store(store, out, first, last)
                write_report(summaries, report := out / "report.html", settings.weather)
        notes = late_plans(store.facts, settings.series.values(), last)
        yield Replayed(first, summaries, store.messages.count(DeadLetter), report.resolve(), notes)


def tell(replayed: Replayed) -> None:
    """Print how each series did."""
    summaries, report = replayed.summaries, replayed.report
    print(f"Replayed {stamp(replayed.start)} to {stamp(summaries[0].now)}.")
    for summary in summaries[:_SERIES_SHOWN]:
        print(f"\n{summary.series.name} ({summary.series.kind})")
        print(*(f"  {line}" for line in summary.lines()), sep="\n")
    if len(summaries) > _SERIES_SHOWN:
        print(f"\nThe report has {len(summaries) - _SERIES_SHOWN} more series.")
    for note in replayed.notes:
        print(f"\n{note}")
    if replayed.refused:
        letters = report.with_name("dead-letters.jsonl")
        print(f"\n{replayed.refused} lines could not be taken: see {letters}")
    print(f"\nReport: {report}")
