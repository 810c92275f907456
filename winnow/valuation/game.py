"""Games: what any set of days, or of features, is worth. Utility is the money lost, negated."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from winnow.models.losses import Tariff
from winnow.models.ridge import solve_ridge
from winnow.timeline.arrays import Floats, Ints


class Validation(NamedTuple):
    """The rows that a coalition's model is scored on."""

    x: Floats
    y: Floats
    weight: Floats
    """What each row's cost counts for."""
    tariff: Tariff

    def utility(self, forecast: Floats) -> float:
        """The revenue under this forecast, less that under a perfect one."""
        return -float(self.tariff.cost(forecast, self.y) @ self.weight)


class Truncation(NamedTuple):
    """An order ends once `burn_in` of its players are in and its utility is near the whole set's.

    `tolerance` is a share of that utility.
    """

    tolerance: float = 0.0
    burn_in: float = 0.4


class Game(ABC):
    """Players, and the utility of any coalition of them."""

    groups_at_once: ClassVar[int] = 32
    """How many groups of orders are worth one call of `marginals`."""

    @property
    @abstractmethod
    def players(self) -> int:
        """How many there are."""

    @abstractmethod
    def utility(self, coalition: Ints) -> float:
        """The worth of one set of players."""

    @cached_property
    def empty(self) -> float:
        """The utility of nobody."""
        return self.utility(np.arange(0))

    @cached_property
    def whole(self) -> float:
        """The utility of everybody."""
        return self.utility(np.arange(self.players))

    def marginals(self, orders: Ints, truncation: Truncation) -> Floats:
        """What each player adds to those before it in each order, (orders, players)."""
        marginals, near = np.zeros(orders.shape), truncation.tolerance * abs(self.whole)
        for order, gains in zip(orders, marginals, strict=True):
            before = self.empty
            for size, player in enumerate(order, 1):
                utility = self.utility(order[:size])
                gains[player], before = utility - before, utility
                if size >= truncation.burn_in * self.players and abs(utility - self.whole) < near:
                    break
        return marginals


@dataclass(frozen=True)
class SumOfGames(Game):
    """Values add up over games, so each part may take the players in an order of its own.

    One order's luck is then not shared by all the parts, and far fewer orders are needed.
    """

    parts: Sequence[Game]
    groups_at_once = 1

    @property
    def players(self) -> int:
        return self.parts[0].players

    def utility(self, coalition: Ints) -> float:
        return sum(part.utility(coalition) for part in self.parts)

    def marginals(self, orders: Ints, truncation: Truncation) -> Floats:
        random = np.random.default_rng(0)
        own = (
            p.marginals(random.permutation(self.players)[orders], truncation) for p in self.parts
        )
        return sum(own, np.zeros(orders.shape))


@dataclass(frozen=True)
class RidgeGame(Game):
    """Days train a ridge regression. It needs only the sum of their Gram matrices, so is quick."""

    grams: Floats
    """Each player's [x y]ᵀ[x y], (players, features + 1, features + 1)."""
    prior: Floats
    """What every coalition starts from, the empty one too."""
    validation: Validation

    @property
    def players(self) -> int:
        return len(self.grams)

    def utility(self, coalition: Ints) -> float:
        total = self.prior + self.grams[coalition].sum(axis=0)
        return self.validation.utility(self.validation.x @ ridge_slopes(total))

    def marginals(self, orders: Ints, truncation: Truncation) -> Floats:
        from winnow.valuation.kernel import ridge_marginals

        near, tariff = truncation.tolerance * abs(self.whole), self.validation.tariff
        return ridge_marginals(
            *self._packed,
            (float(tariff.over), float(tariff.under)),
            np.ascontiguousarray(orders),
            self.empty,
            (self.whole - near, self.whole + near),
            truncation.burn_in * float(self.players) if near else self.players + 1.0,
        )

    @cached_property
    def _packed(self) -> tuple[Floats, Floats, Floats, Floats]:
        from winnow.valuation.kernel import in_blocks

        x, y, weight, _ = self.validation
        row, column = np.tril_indices(len(self.prior))
        rows = in_blocks(np.c_[x, y] * weight[:, None])
        return np.ascontiguousarray(self.grams[:, row, column]), self.prior[row, column], *rows


@dataclass(frozen=True)
class RetrainGame(Game):
    """Days train any model, afresh for each coalition."""

    forecast: Callable[[Floats, Floats, Floats], Floats]
    """From training x and y, and validation x."""
    x: Floats
    y: Floats
    rows: Sequence[Ints]
    """Each player's."""
    prior: Ints
    """Rows that every coalition starts from. There must be some."""
    validation: Validation

    @property
    def players(self) -> int:
        return len(self.rows)

    def utility(self, coalition: Ints) -> float:
        rows = np.concatenate([self.prior, *(self.rows[player] for player in np.sort(coalition))])
        return self.validation.utility(self.forecast(self.x[rows], self.y[rows], self.validation.x))


@dataclass(frozen=True)
class ColumnGame(Game):
    """Groups of columns train a ridge regression on all the days. The last column is 1."""

    gram: Floats
    columns: Sequence[Ints]
    validation: Validation

    @property
    def players(self) -> int:
        return len(self.columns)

    def utility(self, coalition: Ints) -> float:
        constant, target = len(self.gram) - 2, len(self.gram) - 1
        used = np.concatenate([*(self.columns[player] for player in coalition), [constant, target]])
        slopes = np.zeros(target)
        slopes[used[:-1]] = ridge_slopes(self.gram[np.ix_(used, used)])
        return self.validation.utility(self.validation.x @ slopes)


def ridge_slopes(gram: Floats, penalty: float = 0.0) -> Floats:
    """The slopes of y on x from [x y]ᵀ[x y], with `penalty` added to any that it already holds."""
    return solve_ridge(gram[:-1, :-1], gram[:-1, -1], penalty)
