"""Rows of intervals as rows of whole days."""

import numpy as np

from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats, Ints

_BLOCKS = 24
"""A day's inputs are averaged into this many blocks, however many intervals it has."""


class Days:
    """The samples with one row for each day and issue time, oldest first.

    A day is laid out by the local clock, so one with a clock change has as many slots as any.
    """

    def __init__(self, samples: Samples, slots: int) -> None:
        self.samples, self.slots = samples, slots
        self.row = samples.rounds()
        """Each interval's row in the tables, (n,). `slot` is its column."""
        self.slot: Ints = samples.slot.clip(max=slots - 1)
        self.first = np.unique(self.row, return_index=True)[1]
        """The number of one interval of each day, (days,), to look up what a whole day shares."""
        self.day = samples.day[self.first]

    def sparse(self, values: Floats) -> Floats:
        """One value for each interval (n,) as a table (days, slots), NaN where there is none."""
        table = np.full((len(self.day), self.slots), np.nan)
        table[self.row, self.slot] = values
        return table

    def table(self, values: Floats) -> Floats:
        """Like `sparse`, with the gaps within a day interpolated. A day with no value stays NaN."""
        table = self.sparse(values)
        for row in np.flatnonzero(np.isnan(table).any(axis=1)):
            known = np.flatnonzero(np.isfinite(table[row]))
            if len(known):
                table[row] = np.interp(np.arange(self.slots), known, table[row, known])
        return table

    def in_blocks(self, table: Floats) -> Floats:
        """A table (days, slots) averaged into blocks of about an hour, (days, blocks)."""
        edges = np.unique(np.arange(_BLOCKS) * self.slots // _BLOCKS)
        return np.add.reduceat(table, edges, axis=1) / np.diff(edges, append=self.slots)
