"""`winnow feed` as the terminal shows it."""

import sys
from collections.abc import Iterator

from pydantic_core import to_json

from winnow.feeds.files import as_message, read_files
from winnow.schemas.outputs import DeadLetter
from winnow.schemas.settings import Settings
from winnow.timeline.facts import Fact


def feed_files(settings: Settings, show: bool) -> None:
    """Print or publish what the files say."""
    if show:
        sys.stdout.buffer.writelines(to_json(as_message(fact)) + b"\n" for fact in _facts(settings))
        return
    from winnow.streams.feed import publish

    # What is published cannot be taken back, so a mostly bad file must be found first.
    for _ in read_files(settings):
        pass
    print(f"Published {publish(settings.kafka, _facts(settings)):,} messages.")


def _facts(settings: Settings) -> Iterator[Fact]:
    for result in read_files(settings):
        if isinstance(result, DeadLetter):
            print(f"{result.where}: {result.reason}", file=sys.stderr)
        else:
            yield result
