"""A quantile regression forest (Meinshausen, 2006), kept as plain arrays."""

from typing import ClassVar

import numpy as np

from winnow.models.model import LEVELS, Model
from winnow.models.samples import Samples
from winnow.models.tree_nodes import export_trees
from winnow.timeline.arrays import Arrays, Floats, Ints, first_known

_BINS = 256
_MOST_ROWS = 30_000
_ROWS_AT_ONCE = 2000


class QuantileForest(Model):
    """Forecasts the spread of the training targets that share a row's leaves."""

    name = "forest"
    min_days = 5
    trees: ClassVar[int] = 60
    fewest_in_a_leaf: ClassVar[int] = 5
    searches: ClassVar[bool] = False
    """Whether each split is the best one on a bootstrap sample, and not a random one."""

    @classmethod
    def fit(cls, samples: Samples, seed: int) -> Arrays:
        """Grow the trees, and store which training targets fell in each leaf.

        Targets are rounded to at most 256 `outcomes`. `members[first[node]:first[node + 1]]` are
        the numbers of a leaf's outcomes. `typical` is each feature's median, to fill its gaps.
        """
        from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor

        if len(samples) > _MOST_ROWS:
            rows = np.random.default_rng(seed).permutation(len(samples))
            samples = samples.take(rows[:_MOST_ROWS])
        typical = np.nanmedian(samples.x, axis=0)
        x = _inputs(samples, typical)
        forest = (RandomForestRegressor if cls.searches else ExtraTreesRegressor)(
            cls.trees,
            min_samples_leaf=max(cls.fewest_in_a_leaf, len(x) // 2000),
            max_features=0.33,
            random_state=seed,
        ).fit(x, samples.target)
        nodes, roots = export_trees(forest.estimators_)
        leaves = (forest.apply(x) + roots).T.ravel()
        leaf_sizes = np.bincount(leaves, minlength=len(nodes.feature))
        outcomes = np.unique(np.quantile(samples.target, np.linspace(0, 1, _BINS)))
        bins = np.searchsorted((outcomes[1:] + outcomes[:-1]) / 2, samples.target)
        return {
            "typical": typical,
            "roots": roots,
            "feature": nodes.feature.astype(np.int16),
            "threshold": nodes.threshold.astype(np.float32),
            "right": nodes.right.astype(np.int32),
            "outcomes": outcomes,
            "members": np.tile(bins, cls.trees)[np.argsort(leaves, kind="stable")].astype(np.uint8),
            "first": np.r_[0, leaf_sizes.cumsum()].astype(np.int32),
        }

    def predict(self, samples: Samples) -> Floats:
        x = _inputs(samples, self.arrays["typical"])
        batches = np.array_split(x, len(x) // _ROWS_AT_ONCE + 1)
        return np.concatenate([self._quantiles(_leaves(batch, self.arrays)) for batch in batches])

    def _quantiles(self, leaves: Ints) -> Floats:
        """Quantiles (n, len(LEVELS)) of the targets in `leaves` (trees, n)."""
        from winnow.models.forest_kernel import count_below

        outcomes, rows = self.arrays["outcomes"], leaves.shape[1]
        mass, below = np.zeros((rows, len(outcomes))), np.empty((rows, len(LEVELS)), np.int64)
        count_below(leaves, self.arrays["first"], self.arrays["members"], LEVELS, mass, below)
        return outcomes[below]


def _leaves(x: Floats, arrays: Arrays) -> Ints:
    """The leaf that each row of `x` (n, columns) reaches in each tree, (trees, n)."""
    from winnow.models.forest_kernel import find_leaves

    leaves = np.empty((len(arrays["roots"]), len(x)), np.int64)
    find_leaves(x, arrays["roots"], arrays["feature"], arrays["threshold"], arrays["right"], leaves)
    return leaves


def _inputs(samples: Samples, typical: Floats) -> Floats:
    """The features with their gaps filled, and the pool member's number, (n, features + 1)."""
    return np.c_[first_known(samples.x, typical), samples.member].astype(np.float32, order="C")
