"""The stand-in game: players are days, and a coalition trains a ridge regression."""

from dataclasses import dataclass

import numpy as np

from winnow.models.losses import Tariff
from winnow.timeline.arrays import Floats, Ints


@dataclass(frozen=True)
class RidgeGame:
    """A coalition needs only the sum of its days' Gram matrices, so nothing is retrained.

    Its utility is the money that its model loses on the validation rows, negated.
    """

    grams: Floats
    """Each player's [x y]ᵀ[x y], (players, features + 1, features + 1)."""
    prior: Floats
    """What every coalition starts from, the empty one too."""
    x: Floats
    y: Floats
    weight: Floats
    """What each validation row's cost counts for."""
    tariff: Tariff

    @property
    def players(self) -> int:
        """How many there are."""
        return len(self.grams)

    def utility(self, coalition: Ints) -> float:
        """The worth of one set of players."""
        return float(self.utilities_of(self.prior[None] + self.grams[coalition].sum(axis=0))[0])

    def utilities_of(self, totals: Floats) -> Floats:
        """The worth of each of some summed Gram matrices."""
        slopes = np.linalg.solve(totals[:, :-1, :-1], totals[:, :-1, -1:])[..., 0]
        return -self.tariff.cost(slopes @ self.x.T, self.y) @ self.weight


def day_grams(x: Floats, y: Floats, day: Ints) -> Floats:
    """The Gram matrix of each distinct day's rows, in the days' order."""
    order = np.argsort(day, kind="stable")
    pieces = np.split(np.c_[x, y][order], np.flatnonzero(np.diff(day[order])) + 1)
    return np.array([piece.T @ piece for piece in pieces])


def prior_of(grams: Floats, days: float, penalty: float) -> Floats:
    """So many average days, and the ridge penalty.

    Without those days, the first ten marginals of a permutation carry most of the variance.
    """
    return days * grams.mean(axis=0) + penalty * np.eye(grams.shape[1])
