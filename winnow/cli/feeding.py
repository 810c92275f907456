"""`winnow feed` as the terminal shows it."""

import gc
import sys
import time
from collections.abc import Iterator

from winnow.config.weather import check_not_fetched
from winnow.feeds.files import read_batches
from winnow.feeds.messages import as_json
from winnow.feeds.results import Results
from winnow.schemas.settings import Settings
from winnow.timeline.facts import Fact, Stream


def feed_files(settings: Settings, show: bool) -> None:
    """Print or publish what the files say."""
    gc.freeze()  # Or each collection would walk through all that has been imported.
    gc.set_threshold(50_000)  # Above the rows of a block, which are freed without its help.
    if show:
        print_facts(_kept(settings, 0))
        return
    from winnow.streams.feed import publish

    # A mostly bad file must be found before any of it is published.
    streams: set[Stream] = set()
    for results in read_batches(settings, now := int(time.time())):
        streams.update(results.columns.stream.tolist() if results.columns else ())
        streams.update(one.stream for one in results.singles.values() if isinstance(one, Fact))
    check_not_fetched(settings, streams)
    print(f"Published {publish(settings.kafka, _kept(settings, now)):,} messages.")


def print_facts(batches: Iterator[Results]) -> None:
    """Write them to standard output, as JSON Lines."""
    for results in batches:
        lines = results.in_order(as_json, lambda one: as_json(one)[0] if type(one) is Fact else b"")
        sys.stdout.buffer.write(b"\n".join([*filter(None, lines), b""]))


def _kept(settings: Settings, now: int) -> Iterator[Results]:
    """Dead letters are listed at the end, so that a mostly bad file gives only its one message."""
    refusals: list[str] = []
    for results in read_batches(settings, now):
        refusals += (f"{letter.where}: {letter.reason}\n" for _, letter in results.letters())
        yield results
    sys.stderr.writelines(refusals)
