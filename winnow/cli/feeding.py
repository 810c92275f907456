"""`winnow feed` as the terminal shows it."""

import gc
import sys
import time
from collections.abc import Iterator
from itertools import islice

from pydantic_core import to_json

from winnow.feeds.files import read_files
from winnow.feeds.messages import as_message
from winnow.schemas.settings import Settings
from winnow.timeline.facts import Fact, RefusedReading


def feed_files(settings: Settings, show: bool) -> None:
    """Print or publish what the files say."""
    if show:
        _print(_kept(settings, 0))
        return
    from winnow.streams.feed import publish

    # A mostly bad file must be found before any of it is published.
    for _ in read_files(settings, now := int(time.time())):
        pass
    print(f"Published {publish(settings.kafka, _kept(settings, now)):,} messages.")


def _print(results: Iterator[Fact | RefusedReading]) -> None:
    gc.freeze()  # Or each collection would walk through all that has been imported.
    while batch := list(islice(results, 200)):
        if messages := [as_message(result) for result in batch if type(result) is Fact]:
            # One call is quicker than many. Within a string, a quote would be escaped.
            sys.stdout.buffer.write(to_json(messages)[1:-1].replace(b'},{"s', b'}\n{"s') + b"\n")


def _kept(settings: Settings, now: int) -> Iterator[Fact | RefusedReading]:
    """Dead letters are listed at the end, so that a mostly bad file gives only its one message."""
    refusals = []
    for result in read_files(settings, now):
        if not isinstance(result, Fact):
            refusals.append(f"{result.where}: {result.reason}\n")
            if not isinstance(result, RefusedReading):
                continue
        yield result
    sys.stderr.writelines(refusals)
