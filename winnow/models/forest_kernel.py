"""The compiled loops of the quantile forest, on the arrays that `QuantileForest.fit` describes."""

from winnow.models.compiling import compiled
from winnow.timeline.arrays import Floats, Ints


@compiled()
def find_leaves(
    x: Floats, roots: Ints, feature: Ints, threshold: Floats, right: Ints, leaves: Ints
) -> None:
    """Fill `leaves` (trees, n) with the leaf that each row of `x` (n, columns) reaches."""
    for tree in range(len(roots)):
        for row in range(len(x)):
            node = roots[tree]
            while feature[node] >= 0:
                node = node + 1 if x[row, feature[node]] <= threshold[node] else right[node]
            leaves[tree, row] = node


@compiled()
def count_below(
    leaves: Ints, first: Ints, members: Ints, levels: Floats, mass: Floats, below: Ints
) -> None:
    """Fill `below` (n, levels) with the number of the outcome at each of a row's quantiles.

    Trees count equally, however full their leaves are. `mass` (n, outcomes) must hold zeros.
    """
    trees, rows = leaves.shape
    for tree in range(trees):
        for row in range(rows):
            begin, end = first[leaves[tree, row]], first[leaves[tree, row] + 1]
            share = 1 / (end - begin) / trees
            for member in range(begin, end):
                mass[row, members[member]] += share
    for row in range(rows):
        outcome, total = 0, mass[row, 0]
        for level in range(len(levels)):
            while total < levels[level] and outcome + 1 < mass.shape[1]:
                outcome += 1
                total += mass[row, outcome]
            below[row, level] = outcome
