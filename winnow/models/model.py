"""The contract that every model keeps."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from scipy.special import ndtri

from winnow.models.samples import LABEL, Samples
from winnow.timeline.arrays import Arrays, Floats

LEVELS = np.array([0.01, 0.025, 0.05, *np.arange(1, 10) / 10, 0.95, 0.975, 0.99])
"""The levels at which every model gives quantiles."""
NORMAL_SCORES: Floats = ndtri(LEVELS)
MEDIAN = len(LEVELS) // 2


class Model(ABC):
    """A learner whose whole state is what `fit` returns.

    Named arrays of numbers are stored as they are. Anything else could only be pickled, so the
    training rows are stored in its place, and each process that forecasts calls `fit` on them.
    """

    name: ClassVar[str]
    min_days: ClassVar[int]
    """Labelled days that it needs. With 0 it forecasts from no arrays and is never trained."""
    refit_days: ClassVar[int] = 21
    """How many days pass between two trainings."""
    products: ClassVar[tuple[str, ...] | None] = None
    """The products that it can make, where that is not all of them."""
    reads_history: ClassVar[bool] = False
    """Whether it calls `samples.history`, for more than the kind's features."""
    kinds: ClassVar[tuple[str, ...]] = ()
    """For a model that an entry point installs, the kinds in which it competes by default."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays

    @classmethod
    def reads(cls, feature: str) -> bool:
        """Whether it learns from this one of its kind's features."""
        return not feature.startswith(LABEL)

    @classmethod
    def fit(cls, samples: Samples, seed: int) -> Arrays:
        """Learn from rows that all have a target. The same rows and seed give the same arrays."""
        return {}

    @abstractmethod
    def predict(self, samples: Samples) -> Floats:
        """Quantiles of each row's target at LEVELS, (n, len(LEVELS)); NaN where it has none.

        `samples` has the features that `fit` saw, in that order. Any value may be missing.
        """

    def screened(self, features: Sequence[str]) -> list[str]:
        """For a model that chooses among its features, those that it kept, strongest first."""
        return []

    def explained(self, samples: Samples) -> dict[str, Any]:
        """What a user needs to explain one forecast, as JSON."""
        return {}
