"""Scikit-learn's decision trees as plain arrays, which are stored and walked without it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from winnow.timeline.arrays import Floats, Ints


class Nodes(NamedTuple):
    """The nodes of one or more trees, numbered from 0 across them all. Each array is (nodes,)."""

    feature: Ints
    """The column that a node tests. It is negative at a leaf, whose other fields mean nothing."""
    threshold: Floats
    left: Ints
    """The next node for a row whose feature is at or below the threshold."""
    right: Ints

    def leaves(self, x: Floats, roots: Ints) -> Ints:
        """The leaf that each row of `x` (n, columns) reaches from each root, (n, len(roots))."""
        node = np.tile(roots, (len(x), 1))
        while (inner := self.feature[node] >= 0).any():
            tested = np.take_along_axis(x, self.feature[node].clip(0), axis=1)
            child = np.where(tested <= self.threshold[node], self.left[node], self.right[node])
            node = np.where(inner, child, node)
        return node


def export_trees(estimators: Sequence[Any]) -> tuple[Nodes, Ints]:
    """The nodes of fitted scikit-learn trees, one tree after another, and each tree's root."""
    trees = [estimator.tree_ for estimator in estimators]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    parts = [
        (tree.feature, tree.threshold, tree.children_left + root, tree.children_right + root)
        for tree, root in zip(trees, roots, strict=True)
    ]
    return Nodes(*map(np.concatenate, zip(*parts, strict=True))), roots
