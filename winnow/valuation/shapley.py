"""Truncated Monte Carlo Shapley values (Ghorbani and Zou, 2019)."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from winnow.timeline.arrays import Floats, Ints
from winnow.valuation.game import Game, Truncation

_TURNS = 8
_CHUNKS_IN_A_ROUND = 8


class Values(NamedTuple):
    """Each player's value, its standard error from sampling, and the permutations behind them."""

    values: Floats
    errors: Floats
    permutations: int


@dataclass(frozen=True)
class Budget:
    """When sampling stops. No limit is in seconds, so a seed repeats exactly."""

    permutations: int = 4096
    """The most that are drawn, rounded up to a multiple of 8 and to at least 16."""
    precision: float = 0.1
    """It stops sooner once the standard errors are this share of the values' spread."""
    truncation: Truncation = Truncation(0.001)  # noqa: RUF009
    threads: int = 1
    """They change the time, and never the result."""


def shapley(game: Game, budget: Budget, seed: int) -> Values:
    """The mean marginal utility of each player over random orders."""
    wanted = max(2, -(-budget.permutations // _TURNS))
    firsts = range(0, wanted, game.groups_at_once)
    chunks = [(first, min(game.groups_at_once, wanted - first)) for first in firsts]
    groups = np.empty((0, game.players))
    with ThreadPoolExecutor(budget.threads) as threads:
        for first in range(0, len(chunks), _CHUNKS_IN_A_ROUND):
            work = partial(_group_means, game, budget.truncation, seed)
            groups = np.vstack(
                [groups, *threads.map(work, chunks[first : first + _CHUNKS_IN_A_ROUND])]
            )
            values, errors = groups.mean(axis=0), groups.std(axis=0, ddof=1) / np.sqrt(len(groups))
            if np.sqrt((errors**2).mean()) <= budget.precision * values.std():
                break
    return Values(values, errors, len(groups) * _TURNS)


def _group_means(game: Game, truncation: Truncation, seed: int, chunk: tuple[int, int]) -> Floats:
    first, groups = chunk
    orders = _turned_orders(np.random.default_rng([seed, first]), groups, game.players)
    return game.marginals(orders, truncation).reshape(groups, _TURNS, -1).mean(axis=1)


def _turned_orders(random: np.random.Generator, groups: int, players: int) -> Ints:
    """Each random order, begun at eight evenly spaced places.

    A marginal depends mostly on how early its player comes, and in a group each comes early once.
    Groups are independent, so the standard errors are taken over them.
    """
    orders = random.permuted(np.tile(np.arange(players), (groups, 1)), axis=1)
    turns = (np.arange(players) + np.arange(_TURNS)[:, None] * players // _TURNS) % players
    return orders[:, turns].reshape(-1, players)
