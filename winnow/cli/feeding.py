"""`winnow feed` as the terminal shows it."""

import gc
import sys
import time
from collections.abc import Iterator

from winnow.feeds.files import read_batches
from winnow.feeds.messages import as_json
from winnow.feeds.results import Results
from winnow.schemas.settings import Settings
from winnow.timeline.facts import Fact


def feed_files(settings: Settings, show: bool) -> None:
    """Print or publish what the files say."""
    gc.freeze()  # Or each collection would walk through all that has been imported.
    gc.set_threshold(50_000)  # Above the rows of a block, which are freed without its help.
    if show:
        _print(_kept(settings, 0))
        return
    from winnow.streams.feed import publish

    # A mostly bad file must be found before any of it is published.
    for _ in read_batches(settings, now := int(time.time())):
        pass
    print(f"Published {publish(settings.kafka, _kept(settings, now)):,} messages.")


def _print(batches: Iterator[Results]) -> None:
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
