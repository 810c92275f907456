"""The product of an auction."""

import numpy as np

from winnow.kinds.parts.products import Product
from winnow.models.samples import Targets
from winnow.schemas.durations import EVER, YEAR
from winnow.schemas.series import Series
from winnow.timeline.history import History


class NextRound(Product):
    """The rounds that are announced and have not cleared. A monthly one need not be announced."""

    name = "next_round"
    on_readings = True
    on_drivers = True

    def horizon(self, series: Series) -> int:
        return YEAR

    def targets(self, history: History) -> Targets:
        grid, cleared = history.grid, history.readings.time[-1:]
        start = np.unique(grid.floor(history.facts.time))
        start = start[start > cleared.max(initial=-EVER)]
        if grid.months:
            start = np.union1d(grid.shift(cleared, 1), start)
        else:
            start = start[start >= history.as_of]
        issued, lead = np.full(len(start), history.as_of), np.arange(len(start)).clip(max=1)
        return Targets(issued, start, grid.shift(start, 1), lead)

    def past_targets(self, history: History) -> Targets:
        """Each round as of its announcement or the clearing before it, whichever came later."""
        grid, results = history.grid, history.readings.first()
        start, cleared = results.time[1:], results.available_at[1:]
        heard = np.full(len(start), np.iinfo(np.int64).max)
        rounds = grid.floor(history.facts.time)
        priced = np.isin(rounds, start)
        np.minimum.at(
            heard, np.searchsorted(start, rounds[priced]), history.facts.available_at[priced]
        )
        issued = np.maximum(results.available_at[:-1], np.where(heard < cleared, heard, 0))
        return Targets(issued, start, grid.shift(start, 1), np.zeros(len(start), np.int64))
