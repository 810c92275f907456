"""The compiled inner loop of the forest game."""

import numpy as np

from winnow.models.compiling import compiled
from winnow.timeline.arrays import Floats, Ints

_ONE = np.float32(1)


@compiled(fastmath=True)
def forest_marginals(
    players: tuple[Ints, Ints, Ints, Floats, Floats],
    prior: tuple[Floats, Floats],
    costs: tuple[Floats, Floats],
    odds: np.float32,
    orders: Ints,
    near_whole: tuple[float, float],
    burn_in: float,
) -> Floats:
    """Each player's marginal utility in each order, (orders, players).

    `players` holds a `ForestGame`'s `first`, the three arrays of its `kinship`, and its `below`.
    `costs` is what a validation row pays in each cell for a forecast that is wholly above, and
    wholly below. `odds` is the tariff's under over its over. An order ends once `burn_in` players
    are in and what they have added is within `near_whole`.
    """
    first, begin, scored, weight, below = players
    above_costs, below_costs = costs
    marginals, rows = np.zeros(orders.shape), len(prior[1])
    losses, touched = np.zeros(rows, np.float32), np.arange(rows + 1)
    for number, order in enumerate(orders):
        mass, total = prior[0].copy(), prior[1].copy()
        last_touched_by, added = np.full(rows, -1), 0.0
        touched[:rows], count = np.arange(rows), rows
        # The first turn only scores the prior.
        for turn in range(-1, len(order)):
            if turn >= 0:
                count = 0
                for row in range(first[order[turn]], first[order[turn] + 1]):
                    outcome = below[row]
                    for entry in range(begin[row], begin[row + 1]):
                        other, share = scored[entry], weight[entry]
                        own = mass[other]
                        for cell in range(len(outcome)):
                            own[cell] += share * outcome[cell]
                        total[other] += share
                        touched[count] = other
                        count += last_touched_by[other] != turn
                        last_touched_by[other] = turn
            gain = 0.0
            for other in touched[:count]:
                loss, whole, own = np.float32(0), total[other], mass[other]
                high, low = above_costs[other], below_costs[other]
                for cell in range(len(own)):
                    tilted = own[cell] / (own[cell] + odds * (whole - own[cell]))
                    loss += high[cell] * (_ONE - tilted) ** 2 + low[cell] * tilted**2
                gain += losses[other] - loss
                losses[other] = loss
            if turn >= 0:
                marginals[number, order[turn]] = gain
                added += gain
                if turn + 1 >= burn_in and near_whole[0] < added < near_whole[1]:
                    break
    return marginals
