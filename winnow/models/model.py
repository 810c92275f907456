"""The contract that every model keeps."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from scipy.special import ndtri

from winnow.models.samples import Samples
from winnow.timeline.arrays import Arrays, Floats

LEVELS = np.array([0.01, 0.025, 0.05, *np.arange(1, 10) / 10, 0.95, 0.975, 0.99])
NORMAL_SCORES: Floats = ndtri(LEVELS)
MEDIAN = len(LEVELS) // 2


class Model(ABC):
    """A forecaster whose whole state is named arrays, so that storing it runs no code."""

    name: ClassVar[str]
    min_days: ClassVar[int]
    """Labelled days that it needs. With 0 it forecasts from no arrays and is never trained."""
    refit_days: ClassVar[int] = 21
    products: ClassVar[tuple[str, ...] | None] = None
    """The products that it can make, where that is not all of them."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays

    @classmethod
    def reads(cls, feature: str) -> bool:
        """Whether it learns from this one of its kind's features."""
        return True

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
