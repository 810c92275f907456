"""Truncated Monte Carlo Shapley values (Ghorbani and Zou, 2019)."""

from typing import NamedTuple

import numpy as np

from winnow.timeline.arrays import Floats, Ints
from winnow.valuation.game import RidgeGame

_STRIDE = 64


class Values(NamedTuple):
    """Each player's value, and its standard error."""

    values: Floats
    errors: Floats


def shapley(game: RidgeGame, permutations: int, seed: int, tolerance: float = 0.0) -> Values:
    """The mean marginal utility of each player over random orders.

    An order is cut short once its utility has stayed within `tolerance` of the whole set's,
    as a share of it, for 64 players.
    """
    random = np.random.default_rng(seed)
    whole = game.utility(np.arange(game.players))
    marginals = np.array(
        [
            _marginals(game, random.permutation(game.players), whole, tolerance * abs(whole))
            for _ in range(permutations)
        ]
    )
    return Values(marginals.mean(axis=0), marginals.std(axis=0, ddof=1) / np.sqrt(permutations))


def _marginals(game: RidgeGame, order: Ints, whole: float, near: float) -> Floats:
    marginals, total = np.zeros(game.players), game.prior
    before = game.utility(order[:0])
    for first in range(0, game.players, _STRIDE):
        players = order[first : first + _STRIDE]
        totals = total + game.grams[players].cumsum(axis=0)
        utilities = game.utilities_of(totals)
        marginals[players] = np.diff(utilities, prepend=before)
        total, before = totals[-1], utilities[-1]
        if (abs(utilities - whole) < near).all():
            break
    return marginals
