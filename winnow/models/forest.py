"""A quantile regression forest (Meinshausen, 2006), kept as plain arrays."""

from typing import ClassVar

import numpy as np

from winnow.models.model import LEVELS, Model
from winnow.models.samples import Samples
from winnow.models.tree_nodes import Nodes, export_trees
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
        return np.concatenate([self._quantiles(self._leaves(batch)) for batch in batches])

    def _leaves(self, x: Floats) -> Ints:
        """The leaf that each row reaches in each tree, (n, trees)."""
        feature, threshold, right = (self.arrays[n] for n in ("feature", "threshold", "right"))
        # scikit-learn builds depth first, so a left child is the next node and is not stored.
        left = np.arange(1, len(right) + 1)
        return Nodes(feature, threshold, left, right).leaves(x, self.arrays["roots"])

    def _quantiles(self, leaves: Ints) -> Floats:
        """Quantiles (n, len(LEVELS)) of the targets in `leaves` (n, trees). Trees count equally."""
        first, outcomes = self.arrays["first"], self.arrays["outcomes"]
        size = (first[leaves + 1] - first[leaves]).ravel()
        member = np.arange(size.sum()) + (first[leaves].ravel() - size.cumsum() + size).repeat(size)
        row = np.arange(len(leaves)).repeat(leaves.shape[1]).repeat(size)
        mass = np.bincount(
            row * _BINS + self.arrays["members"][member],
            weights=(1 / size / leaves.shape[1]).repeat(size),
            minlength=len(leaves) * _BINS,
        ).reshape(len(leaves), _BINS)
        return outcomes[(mass.cumsum(axis=1)[:, None, :] < LEVELS[:, None]).sum(axis=2)]


def _inputs(samples: Samples, typical: Floats) -> Floats:
    """The features with their gaps filled, and the pool member's number, (n, features + 1)."""
    return np.c_[first_known(samples.x, typical), samples.member].astype(np.float32)
