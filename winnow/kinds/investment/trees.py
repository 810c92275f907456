"""A regression tree that is grown in full, and then cut back by its errors on rows kept apart."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from winnow.models.tree_nodes import Nodes, export_trees
from winnow.timeline.arrays import Floats, Ints

_FEATURE, _THRESHOLD, _LEFT, _RIGHT, _VALUE = range(5)
_DEPTH = 6


def post_pruned_tree(x: Floats, y: Floats, check_x: Floats, check_y: Floats, seed: int) -> Floats:
    """Grow a tree on `x` (n, columns), and cut each branch that does not help on the check rows.

    Gives (nodes, 5): feature, threshold, left child, right child and value. Node 0 is the root, and
    a leaf's feature is negative.
    """
    from sklearn.tree import DecisionTreeRegressor

    grown = DecisionTreeRegressor(max_depth=_DEPTH, min_samples_leaf=2, random_state=seed).fit(x, y)
    splits, _ = export_trees([grown])
    nodes = np.column_stack([*splits, grown.tree_.value[:, 0, 0]])

    def prune(node: int, rows: np.ndarray) -> float:
        feature, threshold, left, right, value = nodes[node]
        as_leaf = float(((check_y[rows] - value) ** 2).sum())
        if feature < 0 or not len(rows):
            return as_leaf
        goes_left = check_x[rows, int(feature)] <= threshold
        as_branch = prune(int(left), rows[goes_left]) + prune(int(right), rows[~goes_left])
        if as_leaf <= as_branch:
            nodes[node, _FEATURE] = -1
        return min(as_leaf, as_branch)

    prune(0, np.arange(len(check_y)))
    return nodes


def tree_values(nodes: Floats, x: Floats) -> Floats:
    """The value of the leaf that each row of `x` (n, columns) reaches in a `post_pruned_tree`."""
    feature, left, right = nodes[:, [_FEATURE, _LEFT, _RIGHT]].astype(np.int64).T
    leaves = Nodes(feature, nodes[:, _THRESHOLD], left, right).leaves(x, roots=np.array([0]))
    return nodes[leaves[:, 0], _VALUE]


def rescaled(
    nodes: Floats, thresholds: Callable[[Ints, Floats], Floats], values: Callable[[Floats], Floats]
) -> Floats:
    """The same tree in other units. `thresholds` gets each split's feature and threshold."""
    nodes, splits = nodes.copy(), nodes[:, _FEATURE] >= 0
    features = nodes[splits, _FEATURE].astype(np.int64)
    nodes[splits, _THRESHOLD] = thresholds(features, nodes[splits, _THRESHOLD])
    nodes[:, _VALUE] = values(nodes[:, _VALUE])
    return nodes


def drawing(nodes: Floats, names: Sequence[str], node: int = 0, indent: str = "") -> Iterator[str]:
    """The lines of a picture of the tree."""
    feature, threshold = int(nodes[node, _FEATURE]), nodes[node, _THRESHOLD]
    if feature < 0:
        yield f"{indent}amount = {_plain(nodes[node, _VALUE])}"
        return
    for child, fork, sign, rail in ((_LEFT, "├", "≤", "│"), (_RIGHT, "└", ">", " ")):
        below = int(nodes[node, child])
        question = f"{indent}{fork}─ {names[feature]} {sign} {_plain(threshold)}"
        if nodes[below, _FEATURE] < 0:
            yield f"{question}: amount = {_plain(nodes[below, _VALUE])}"
        else:
            yield question
            yield from drawing(nodes, names, below, f"{indent}{rail}  ")


def _plain(number: float) -> str:
    """To three digits, and with no exponent."""
    return np.format_float_positional(number, 3, fractional=False, trim="-")
