"""What valuation needs to know of a kind whose training days are valued and pruned."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from winnow.models.model import Model
from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats, Mask

OWN_RECORDS = "(own records)"
"""The source of what needs no feed: the calendar, and the series' own readings."""


class Input(NamedTuple):
    """One input, such as a wind speed, as a player in the game that values inputs."""

    name: str
    source: str
    columns: Floats
    """Its columns in the ridge regression, (n, some), with nothing missing."""
    core: bool = False
    """Core inputs, about twenty columns in all, make the ridge that screens days. They stay."""
    features: tuple[str, ...] = ()
    """The real models' features that go when it is dropped."""

    @classmethod
    def of_driver(cls, name: str, main: str, x: Floats, features: tuple[str, ...]) -> "Input":
        """A driver that may be dropped, with one bend. `main` is the source of a plain name."""
        bent = np.c_[x, np.maximum(x[:, 0] - np.median(x[:, 0]), 0)]
        return cls(name, name.rpartition(":")[0] or main, bent, features=features)


@dataclass(frozen=True)
class Retention:
    """Its functions go to the process pool, so they must be importable, and no lambdas."""

    judge: type[Model]
    """The real model that must confirm a prune. If it is a forest, days are valued on it too."""
    inputs: Callable[[Samples, str], list[Input]]
    """The inputs of some rows, given the name of the series' main source."""
    extreme: Callable[[Samples], Mask]
    """The rows in conditions so rare that their day is never pruned."""
