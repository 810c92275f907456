"""The time that each row of a table covers, where its series' resolution does not settle that."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from winnow.feeds.batch import Batch
from winnow.feeds.labels import Labels
from winnow.feeds.mapping.cadence import Cadence
from winnow.feeds.mapping.layouts import Layout
from winnow.feeds.mapping.times import Times
from winnow.timeline.arrays import Floats, Ints

_ROWS_AT_ONCE = 4000
SeriesOf = Callable[[Batch, Sequence[Any]], Labels[str]]


class Lengths:
    """`series_of` gives each row's series, and drops the rows that are not wanted."""

    def __init__(self, times: Times, layout: Layout, series_of: SeriesOf, end: bool) -> None:
        self._times, self._layout, self._series_of = times, layout, series_of
        self._end = end and not times.has_slots

    def of(self, batch: Batch, rows: Sequence[Any], series: Labels[str], steps: Ints) -> Ints:
        """In seconds: as a row's span says, or its series' cadence at the time, or its step."""
        if self._times.has_spans:
            stated = self._times.span_lengths(rows)
            return np.where(stated, stated, steps)
        clock = None
        for name, own in series.groups():
            # A series that only its column names has the cadence of the rows.
            cadence = self._cadences.get(name) or self._cadences.get("")
            if cadence and (cadence.seconds[:, None] != steps[own]).any():
                if clock is None:
                    clock = self._times.stamps(batch.copy(), rows)[0].astype(np.int64)
                steps = np.where(own, cadence.at(clock, self._end), steps)
        return steps

    @cached_property
    def _cadences(self) -> dict[str, Cadence | None]:
        """From a pass over the whole table."""
        found: dict[str, list[Floats]] = defaultdict(list)
        rows = iter(self._layout.rows())
        while block := list(islice(rows, _ROWS_AT_ONCE)):
            series = self._series_of(batch := Batch.unnamed(len(block)), block)
            clock, _, slots = self._times.stamps(batch, block)
            stamps = np.c_[clock, np.nan_to_num(slots)]
            for name, own in series.groups():
                found[name].append(stamps[own & batch.open])
        joined = {name: np.concatenate(parts).astype(np.int64).T for name, parts in found.items()}
        return {
            name: Cadence.of_slots(clock, slots) if self._times.has_slots else Cadence.of(clock)
            for name, (clock, slots) in joined.items()
        }
