"""A forecast's distribution, in the series' own unit."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from winnow.models.ensemble import Ensemble
from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats


@dataclass(frozen=True)
class Outlook:
    """Calibrated, corrected, and within what is possible."""

    samples: Samples
    ensemble: Ensemble
    bounds: tuple[float, float]
    correction: float

    def at(self, levels: ArrayLike) -> Floats:
        """Quantiles, (n, len(levels))."""
        scale = self.samples.scale[:, None]
        return (self.ensemble.at(levels) + self.correction / scale).clip(*self.bounds) * scale


def rounded(values: Floats) -> Any:
    """As plain lists, without digits that only make a message long."""
    return (values.round(6) + 0.0).tolist()
