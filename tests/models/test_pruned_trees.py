"""A tree's values and picture, against scikit-learn's and by hand."""

import numpy as np
from numpy.testing import assert_allclose
from sklearn.tree import DecisionTreeRegressor

from winnow.kinds.investment.trees import drawing, post_pruned_tree, tree_values

X = np.array([[0.0, 0], [0, 2], [2, 0], [2, 2]]).repeat(2, axis=0)
Y = np.array([1.0, 3, 20, 20]).repeat(2)


def test_a_row_on_a_threshold_goes_where_scikit_learn_sends_it():
    asked = np.array([[1.0, 1], [1, 2], [1.5, 1]])
    theirs = DecisionTreeRegressor(random_state=0).fit(X, Y).predict(asked)
    assert_allclose(tree_values(post_pruned_tree(X, Y, asked, theirs, seed=0), asked), theirs)


def test_a_branch_that_does_no_better_than_a_leaf_is_cut():
    # The leaf's 2 and the branch's 1 are both 0.5 from the one check row.
    tree = post_pruned_tree(X, Y, X[:1], np.array([1.5]), seed=0)
    assert tree_values(tree, X).tolist() == [2] * 4 + [20] * 4


def test_the_picture_nests_a_branch_under_its_question():
    tree = post_pruned_tree(X, Y, X, Y, seed=0)
    assert list(drawing(tree, ["peak", "rain"])) == [
        "├─ peak ≤ 1",
        "│  ├─ rain ≤ 1: amount = 1",
        "│  └─ rain > 1: amount = 3",
        "└─ peak > 1: amount = 20",
    ]


def test_the_picture_can_ask_twice_of_one_column():
    x = np.array([[0.0], [2], [4]]).repeat(2, axis=0)
    tree = post_pruned_tree(x, Y[:6], x, Y[:6], seed=0)
    assert list(drawing(tree, ["peak"]))[:2] == ["├─ peak ≤ 3", "│  ├─ peak ≤ 1: amount = 1"]
