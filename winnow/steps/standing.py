"""A series' latest scores, kept small so that a whole fleet's can be read at each scrape."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from winnow.schemas.outputs import Score
from winnow.store.documents import Document
from winnow.store.store import Store

_PREFIX = "standing/"
_FORECASTS = 30


class Standing(BaseModel):
    """One entry for each of the last 30 scored forecasts of the main product."""

    points: list[int] = []
    mae: list[float] = []
    coverage: list[float] = []
    cost: list[float] = []
    naive_cost: list[float] = []

    def mean(self, name: str) -> float:
        """One figure, over all the points."""
        return float(np.average(getattr(self, name), weights=self.points))


def with_scores(store: Store, series: str, scores: Sequence[Score]) -> dict[str, Document]:
    """The document that a settle step writes, where it has scores."""
    before = Standing(**store.documents.header(_PREFIX + series))
    after = {n: [*old, *(getattr(s, n) for s in scores)][-_FORECASTS:] for n, old in before}
    return {_PREFIX + series: Document(after, {})} if scores else {}


def standings(store: Store) -> dict[str, Standing]:
    """Those of every series that has been scored."""
    return {name: Standing(**header) for name, header in store.documents.headers(_PREFIX).items()}
