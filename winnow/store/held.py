"""Look up what the store has been told of the same things as some facts."""

from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter

import numpy as np
from sqlalchemy import Connection

from winnow.store.blocks import read_times
from winnow.store.stream_states import States
from winnow.timeline.arrays import is_among
from winnow.timeline.facts import Fact, Stream, checksum

Subject = tuple[Stream, int, int, str]
"""What a fact is about: its stream, time, run and part."""
subject_of = attrgetter("stream", "time", "issued_at", "part")


def read_versions(
    connection: Connection, states: States, subjects: Iterable[Subject]
) -> dict[Subject, list[Fact]]:
    """The stored versions of each subject that has any, from the first known to the last."""
    # Each stream's parts by name, under the time, run and checksum that are stored.
    parts: dict[Stream, dict[tuple[int, int, int], str]] = defaultdict(dict)
    for stream, time, run, part in subjects:
        state = states[stream]
        if time <= state.last_time and run <= state.last_run:  # Most news is later than that.
            parts[stream][time, run, checksum(part)] = part
    wanted = [(states[s], np.unique([time for time, _, _ in own])) for s, own in parts.items()]
    held = defaultdict(list)
    for (stream, own), pieces in zip(parts.items(), read_times(connection, wanted), strict=True):
        checksums = list({part for _, _, part in own})
        for whole in pieces:
            piece = whole.take(is_among(whole.number("part"), checksums))
            about = (piece.number(name).tolist() for name in ("time", "issued_at", "part"))
            names = [own.get(key) for key in zip(*about, strict=True)]
            found = piece.take(np.array([name is not None for name in names], bool))
            for fact in found.each(stream, [name for name in names if name is not None]):
                held[subject_of(fact)].append(fact)
    return dict(held)
