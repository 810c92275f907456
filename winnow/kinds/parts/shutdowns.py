"""Weather that stops all output. The models learn and forecast only what happens otherwise."""

import numpy as np

from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.timeline.history import History


class Shutdowns:
    """None ever happens."""

    def possible(self, history: History, starts: Ints) -> Mask:
        """The intervals in which one may happen."""
        return np.zeros(len(starts), bool)

    def happened(self, samples: Samples) -> Mask:
        """The labelled rows in which one did."""
        return np.zeros(len(samples), bool)

    def learn(self, history: History) -> list[float]:
        """What `chance` needs to know of the series' history."""
        return []

    def chance(self, samples: Samples, learnt: list[float]) -> Floats:
        """The chance that each row is 0, (n,)."""
        return np.zeros(len(samples))
