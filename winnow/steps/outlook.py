"""A forecast's distribution, in the series' own unit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from winnow.models.ensemble import Ensemble
from winnow.models.losses import EVEN_LEVELS
from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats


@dataclass(frozen=True)
class Outlook:
    """Calibrated, corrected, and within what is possible."""

    samples: Samples
    ensemble: Ensemble
    bounds: tuple[float, float]
    correction: float
    shutdown: Floats
    """The chance that each row is 0, whatever the models say."""

    def at(self, levels: ArrayLike) -> Floats:
        """Quantiles, (n, len(levels))."""
        scale = self.samples.scale[:, None]
        quantiles = self.ensemble.at(levels)
        if self.shutdown.any():
            running = self.ensemble.at(EVEN_LEVELS)
            for row in np.flatnonzero(self.shutdown):
                level = (np.asarray(levels) - self.shutdown[row]) / (1 - self.shutdown[row] + 1e-9)
                quantiles[row] = np.where(level > 0, np.interp(level, EVEN_LEVELS, running[row]), 0)
        return (quantiles + self.correction / scale).clip(*self.bounds) * scale


def rounded(values: Floats) -> Any:
    """As plain lists, without digits that only make a message long."""
    return (values.round(6) + 0.0).tolist()
