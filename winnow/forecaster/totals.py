"""What a series' scores add up to. Those of its last 30 are stored, for each scrape to read."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from winnow.forecaster.state import Value
from winnow.kinds.registry import kind_of
from winnow.schemas.outputs import Score
from winnow.schemas.series import Series

RECENT = 30


class Totals(Value):
    """The figures of some scores, one entry for each, oldest first."""

    stored_as = "totals"

    cost_unit: str | None = None
    """None in what store format 1 kept, whose costs may be in several units."""
    points: list[int]
    mae: list[float]
    coverage: list[float]
    cost: list[float]
    naive_cost: list[float]
    filled: list[float | None] = []

    @classmethod
    def of(cls, scores: Sequence[Score]) -> "Totals":
        """From at least one, all in one cost unit."""
        lists = {name: [getattr(one, name) for one in scores] for name in cls.model_fields}
        return cls.model_validate(lists | {"cost_unit": scores[0].cost_unit})

    def mean(self, name: str) -> float:
        """One figure, over the points of the scores that have it."""
        figures = np.array(getattr(self, name), float)
        known = np.isfinite(figures)
        return float(np.average(figures[known], weights=np.array(self.points)[known]))

    def sum(self, name: str) -> float:
        """One of the costs."""
        return sum(getattr(self, name))

    @property
    def has_bids(self) -> bool:
        """Whether any has a share `filled`."""
        return any(share is not None for share in self.filled)


def counted_scores(series: Series, newest_first: Iterable[Score], most: int) -> list[Score]:
    """The newest scores that totals count, oldest first.

    A revision's do not. Nor do those from before `money` was set or changed, which are in another
    unit and cannot be added.
    """
    unit = kind_of(series).measure.cost_unit(series)
    alike = (score for score in newest_first if score.cost_unit == unit and not score.revision)
    return list(islice(alike, most))[::-1]
