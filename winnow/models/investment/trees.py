"""A regression tree that is grown in full, and then cut back by its errors on rows kept apart."""

from collections.abc import Iterator, Sequence

import numpy as np

from winnow.timeline.arrays import Floats

_FEATURE, _THRESHOLD, _LEFT, _RIGHT, _VALUE = range(5)
_DEPTH = 6


def post_pruned_tree(x: Floats, y: Floats, check_x: Floats, check_y: Floats, seed: int) -> Floats:
    """One row for each node. A branch becomes a leaf where that does as well on the check rows."""
    from sklearn.tree import DecisionTreeRegressor

    grown = (
        DecisionTreeRegressor(max_depth=_DEPTH, min_samples_leaf=2, random_state=seed)
        .fit(x, y)
        .tree_
    )
    nodes = np.c_[
        grown.feature,
        grown.threshold,
        grown.children_left,
        grown.children_right,
        grown.value[:, 0, 0],
    ]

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
    """The value of the leaf that each row reaches."""
    at = np.zeros(len(x), int)
    for _ in range(_DEPTH):
        feature = nodes[at, _FEATURE].astype(int)
        goes_left = x[np.arange(len(x)), feature.clip(0)] <= nodes[at, _THRESHOLD]
        at = np.where(feature < 0, at, nodes[at, np.where(goes_left, _LEFT, _RIGHT)]).astype(int)
    return nodes[at, _VALUE]


def drawing(nodes: Floats, names: Sequence[str], node: int = 0, indent: str = "") -> Iterator[str]:
    """The lines of a picture of the tree."""
    feature, threshold = int(nodes[node, _FEATURE]), nodes[node, _THRESHOLD]
    if feature < 0:
        yield f"{indent}amount = {nodes[node, _VALUE]:.3g}"
        return
    for child, fork, sign, rail in ((_LEFT, "├", "≤", "│"), (_RIGHT, "└", ">", " ")):
        below = int(nodes[node, child])
        question = f"{indent}{fork}─ {names[feature]} {sign} {threshold:.3g}"
        if nodes[below, _FEATURE] < 0:
            yield f"{question}: amount = {nodes[below, _VALUE]:.3g}"
        else:
            yield question
            yield from drawing(nodes, names, below, f"{indent}{rail}  ")
