"""From the results of batches to each stream's arrays, with no object for each fact between."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from winnow.feeds.results import FactColumns, Results
from winnow.schemas.durations import EVER
from winnow.timeline.archive import Piece, piece_of
from winnow.timeline.facts import Fact, Facts, RefusedReading, Stream, checksum


def piece_from(batches: Iterable[Results]) -> Piece:
    """The facts, and the marks that refused readings leave."""
    columns: dict[tuple[str, ...], list[FactColumns]] = defaultdict(list)
    pieces: dict[Stream, list[Facts]] = defaultdict(list)
    singles: list[Fact] = []
    for results in batches:
        if results.columns:
            columns[tuple(results.columns.values)].append(results.columns)
        own = (
            one.mark if isinstance(one, RefusedReading) else one for one in results.singles.values()
        )
        singles += (one for one in own if isinstance(one, Fact))
    while columns:
        for stream, facts in _by_stream(columns.popitem()[1]):
            pieces[stream].append(facts)
    for stream, facts in piece_of(singles).items():
        pieces[stream].append(facts)
    return {stream: Facts.merged(own) for stream, own in pieces.items()}


def _by_stream(batches: list[FactColumns]) -> Iterator[tuple[Stream, Facts]]:
    """Split once for all the batches, since each may hold a few rows of very many streams."""
    numbers: dict[Stream, int] = {}
    codes = np.concatenate(
        [one.stream.array(lambda s: numbers.setdefault(s, len(numbers))) for one in batches]
    )
    whole = Facts(
        **{
            name: np.concatenate([getattr(one, name) for one in batches])
            for name in ("time", "available_at", "sent_ms", "position", "issued_at")
        },
        part=np.concatenate([one.part.array(checksum) for one in batches]),
        withdrawn_at=np.full(len(codes), EVER),
        values={n: np.concatenate([one.values[n] for one in batches]) for n in batches[0].values},
    )
    batches.clear()
    ends = np.bincount(codes, minlength=len(numbers)).cumsum()
    for stream, rows in zip(numbers, np.split(codes.argsort(kind="stable"), ends), strict=False):
        if len(rows):
            # This leaves out the names of values that the stream never has.
            yield stream, whole.take(rows).known_at(EVER - 1)
