"""A quantile regression forest (Meinshausen, 2006), kept as plain arrays."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from winnow.models.model import LEVELS, Model
from winnow.models.samples import Samples
from winnow.models.tree_nodes import export_trees
from winnow.timeline.arrays import Arrays, Floats, Ints, first_known, median_known

_BINS = 256
_FEATURES_TRIED = 0.33
_FEWEST_GROWN_ON, _MOST_GROWN_ON = 3000, 10_000
_FILLED_PER_GROWN = 3
"""A tree's leaves hold this many times the rows that its splits were found on."""
_MOST_SEARCHED = 30_000
_ROWS_AT_ONCE = 500


class QuantileForest(Model):
    """Forecasts the spread of the training targets that share a row's leaves.

    Its trees are extremely randomised, and each is grown on its own sample of the rows.
    """

    name = "forest"
    min_days = 5
    trees: ClassVar[int] = 60
    fewest_in_a_leaf: ClassVar[int] = 5
    rows_a_day: ClassVar[int] = 12
    """A tree's splits are found on this many rows a day, or on a fifth of all if that is more.

    Neighbouring intervals say nearly the same, so further rows would only cost time.
    """

    @classmethod
    def fit(cls, samples: Samples, seed: int) -> Arrays:
        """Grow the trees, and store which training targets fell in each leaf.

        Targets are rounded to at most 256 `outcomes`. `members[first[node]:first[node + 1]]` are
        the numbers of a leaf's outcomes. `typical` is each feature's median, to fill its gaps.
        scikit-learn builds depth first, so a left child is the next node, and is not stored.
        """
        typical = median_known(samples.x.T)
        x = _inputs(samples, typical)
        if not (np.isfinite(x).all() and np.isfinite(samples.target).all()):
            raise ValueError("a forest cannot be trained on a figure that is not finite")
        trees, fillings = zip(*cls._grown(x, samples, seed), strict=True)
        nodes, roots = export_trees(trees)
        # Rounded down, so that each row goes the way that it went while the tree grew.
        threshold = nodes.threshold.astype(np.float32)
        rounded_up = threshold > nodes.threshold
        threshold[rounded_up] = np.nextafter(threshold[rounded_up], -np.inf)
        arrays: Arrays = {
            "typical": typical,
            "roots": roots,
            "feature": nodes.feature.astype(np.int16),
            "threshold": threshold,
            "right": nodes.right.astype(np.int32),
        }
        outcomes = np.unique(np.quantile(samples.target, np.linspace(0, 1, _BINS)))
        bins = np.searchsorted((outcomes[1:] + outcomes[:-1]) / 2, samples.target)
        leaves = np.concatenate(
            [_leaves(x[rows], arrays, roots[[tree]])[0] for tree, rows in enumerate(fillings)]
        )
        by_leaf = np.sort(leaves * _BINS + bins[np.concatenate(fillings)])
        leaf_sizes = np.bincount(leaves, minlength=len(threshold))
        return arrays | {
            "outcomes": outcomes,
            "members": (by_leaf % _BINS).astype(np.uint8),
            "first": np.r_[0, leaf_sizes.cumsum()].astype(np.int32),
        }

    @classmethod
    def _grown(cls, x: Floats, samples: Samples, seed: int) -> Iterator[tuple[Any, Ints]]:
        """Each scikit-learn tree, and the rows that fill its leaves, which include its own."""
        from sklearn import config_context
        from sklearn.tree import ExtraTreeRegressor

        wanted = max(_FEWEST_GROWN_ON, cls.rows_a_day * samples.series_days(), len(x) // 5)
        grown_on = min(len(x), wanted, _MOST_GROWN_ON)
        filled_by = min(len(x), _FILLED_PER_GROWN * grown_on)
        fewest = max(3, round(cls.fewest_in_a_leaf * grown_on / filled_by))
        random = np.random.default_rng(seed)
        # scikit-learn's own seeds, so that on few rows this is its ExtraTreesRegressor.
        for own_seed in np.random.RandomState(seed).randint(2**31 - 1, size=cls.trees):
            rows = random.choice(len(x), filled_by, replace=False)
            tree = ExtraTreeRegressor(
                min_samples_leaf=fewest, max_features=_FEATURES_TRIED, random_state=own_seed
            )
            own = np.sort(rows[:grown_on])
            with config_context(skip_parameter_validation=True):
                tree.fit(x[own], samples.target[own], check_input=False)
            yield tree, rows

    def predict(self, samples: Samples) -> Floats:
        batches = np.array_split(self.leaves(samples), len(samples) // _ROWS_AT_ONCE + 1, axis=1)
        return np.concatenate([self._quantiles(np.ascontiguousarray(one)) for one in batches])

    def leaves(self, samples: Samples) -> Ints:
        """The leaf that each row reaches in each tree, (trees, n)."""
        return _leaves(_inputs(samples, self.arrays["typical"]), self.arrays, self.arrays["roots"])

    def as_learnt(self, samples: Samples) -> tuple[Floats, Floats]:
        """Each row's target as the leaves would hold it, and what one unit of that stands for."""
        return samples.target, np.ones(len(samples))

    def _quantiles(self, leaves: Ints) -> Floats:
        """Quantiles (n, len(LEVELS)) of the targets in `leaves` (trees, n)."""
        from winnow.models.forest_kernel import count_below

        outcomes, rows = self.arrays["outcomes"], leaves.shape[1]
        mass, below = np.zeros((rows, len(outcomes))), np.empty((rows, len(LEVELS)), np.int64)
        count_below(leaves, self.arrays["first"], self.arrays["members"], LEVELS, mass, below)
        return outcomes[below]


class SearchedForest(QuantileForest):
    """Breiman's forest: each split is the best one on a bootstrap sample, and not a random one."""

    @classmethod
    def _grown(cls, x: Floats, samples: Samples, seed: int) -> Iterator[tuple[Any, Ints]]:
        from sklearn.ensemble import RandomForestRegressor

        rows = np.sort(np.random.default_rng(seed).permutation(len(x))[:_MOST_SEARCHED])
        forest = RandomForestRegressor(
            cls.trees,
            min_samples_leaf=max(cls.fewest_in_a_leaf, len(rows) // 2000),
            max_features=_FEATURES_TRIED,
            random_state=seed,
        ).fit(x[rows], samples.target[rows])
        return ((tree, rows) for tree in forest.estimators_)


def _leaves(x: Floats, arrays: Arrays, roots: Ints) -> Ints:
    """The leaf that each row of `x` (n, columns) reaches from each root, (roots, n)."""
    from winnow.models.forest_kernel import find_leaves

    leaves = np.empty((len(roots), len(x)), np.int64)
    find_leaves(x, roots, arrays["feature"], arrays["threshold"], arrays["right"], leaves)
    return leaves


def _inputs(samples: Samples, typical: Floats) -> Floats:
    """The features with their gaps filled, and the pool member's number, (n, features + 1)."""
    return np.c_[first_known(samples.x, typical), samples.member].astype(np.float32, order="C")
