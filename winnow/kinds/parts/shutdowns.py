"""What stops all output, such as a storm or the night. The models learn only the other times."""

import numpy as np

from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.timeline.history import History


class Shutdowns:
    """None ever happens."""

    def certain(self, history: History, starts: Ints) -> Mask:
        """The intervals in which output is exactly 0, such as nights. No band is judged by them."""
        return np.zeros(len(starts), bool)

    def possible(self, history: History, starts: Ints) -> Mask:
        """The intervals in which one may happen."""
        return self.certain(history, starts)

    def least_output(self, history: History) -> float:
        """The multiple of a row's scale below which a quantile stands for no output at all."""
        return 0.0

    def happened(self, samples: Samples) -> Mask:
        """The labelled rows in which one did."""
        return np.zeros(len(samples), bool)

    def learn(self, history: History) -> list[float]:
        """What `chance` needs to know of the series' history."""
        return []

    def chance(self, samples: Samples, learnt: list[float]) -> Floats:
        """The chance that each row is 0, (n,)."""
        return np.zeros(len(samples))
