"""AdaBoost.R2 (Drucker, 1997), on post-pruned trees or on support vector regression."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from winnow.kinds.investment import books
from winnow.kinds.investment.trees import drawing, post_pruned_tree, rescaled, tree_values
from winnow.models.median import weighted_median
from winnow.models.ratio import FlexibleRatioModel
from winnow.models.rowwise import times
from winnow.models.samples import Samples
from winnow.models.scaling import moments
from winnow.timeline.arrays import Arrays, Floats

_ROUNDS = 40
_GAMMA = 0.1


def reweighted(weights: Floats, errors: Floats) -> tuple[Floats, float]:
    """One boosting round with the linear loss: the rows' next weights, and the learner's weight.

    `weights` (n,) sums to 1, and `errors` (n,) are the learner's. Its weight in the vote is not
    above 0 where its mean loss is a half or more.
    """
    loss = abs(errors) / (abs(errors).max() + 1e-12)
    mean = float(np.clip(weights @ loss, 1e-9, 1 - 1e-9))
    beta = mean / (1 - mean)
    weights = weights * beta ** (1 - loss)
    return weights / weights.sum(), -float(np.log(beta))


class _AdaBoost(FlexibleRatioModel):
    """Each weak learner is one array, trained on rows drawn by how badly the others fit them."""

    min_days = 3  # With fewer years there is no backtest, to hold its weight down.
    refit_days = 180

    @classmethod
    def _learn(cls, samples: Samples, y: Floats, seed: int) -> Arrays:
        arrays, random = books.learn(samples, seed), np.random.default_rng(seed)
        x = books.prepared(samples, arrays, training=True)
        origin, unit = books.origin_and_unit(samples, arrays)
        amount: Floats = (samples.target * samples.scale - origin[:, -1]) / unit[:, -1]
        if books.measure(samples, arrays) == "growth":
            amount = y  # The logarithm, or one year of five times the usual would rule a leaf.
        weights, vote_weights = np.full(len(x), 1 / len(x)), list[float]()
        for number in range(_ROUNDS):
            drawn = random.choice(len(x), len(x), p=weights)
            left_out = np.setdiff1d(np.arange(len(x)), drawn)
            learner = cls._fit_learner(x[drawn], amount[drawn], x[left_out], amount[left_out], seed)
            weights, vote_weight = reweighted(weights, cls._votes(learner, x) - amount)
            if vote_weight <= 0 and vote_weights:
                break
            arrays[f"learner{number}"] = learner
            vote_weights.append(max(vote_weight, 1e-9))
        return arrays | {"says": np.array(vote_weights)}

    @classmethod
    def _point(cls, samples: Samples, arrays: Arrays) -> Floats:
        x, (origin, unit) = books.prepared(samples, arrays), books.origin_and_unit(samples, arrays)
        votes = [cls._votes(arrays[f"learner{n}"], x) for n in range(len(arrays["says"]))]
        vote = weighted_median(np.array(votes), arrays["says"])
        if books.measure(samples, arrays) == "growth":
            return vote
        amount = origin[:, -1] + unit[:, -1] * vote
        return np.log(np.maximum(amount / samples.scale, 0.02))

    @classmethod
    @abstractmethod
    def _fit_learner(
        cls, x: Floats, y: Floats, check_x: Floats, check_y: Floats, seed: int
    ) -> Floats:
        """Fit one weak learner to the drawn rows. The check rows are those that were not drawn."""

    @classmethod
    @abstractmethod
    def _votes(cls, learner: Floats, x: Floats) -> Floats:
        """One weak learner's forecast for each row of `x` (n, columns), (n,)."""


class AdaBoostTrees(_AdaBoost):
    """AdaBoost on regression trees, each pruned by the rows that its draw left out."""

    name = "adaboost_trees"

    @classmethod
    def _fit_learner(
        cls, x: Floats, y: Floats, check_x: Floats, check_y: Floats, seed: int
    ) -> Floats:
        return post_pruned_tree(x, y, check_x, check_y, seed)

    @classmethod
    def _votes(cls, learner: Floats, x: Floats) -> Floats:
        return tree_values(learner, x)

    def screened(self, features: Sequence[str]) -> list[str]:
        return [books.names_of(tuple(features))[column] for column in self.arrays["kept"]]

    def explained(self, samples: Samples) -> dict[str, Any]:
        """The strongest tree, in the units of the books and of the amount that is forecast."""
        origin, unit = (table[0] for table in books.origin_and_unit(samples, self.arrays))
        kept, is_growth = self.arrays["kept"], books.measure(samples, self.arrays) == "growth"
        tree = rescaled(
            self.arrays[f"learner{self.arrays['says'].argmax()}"],
            lambda columns, limits: origin[kept[columns]] + unit[kept[columns]] * limits,
            lambda leaves: origin[-1] + unit[-1] * (np.exp(leaves) if is_growth else leaves),
        )
        heading = f"Amounts in {samples.series.unit or 'the unit of the series'}:"
        return {"tree": [heading, *drawing(tree, self.screened(samples.names))]}


class AdaBoostSvr(_AdaBoost):
    """AdaBoost on support vector regressions with a radial kernel."""

    name = "adaboost_svr"

    @classmethod
    def _fit_learner(
        cls, x: Floats, y: Floats, check_x: Floats, check_y: Floats, seed: int
    ) -> Floats:
        from sklearn.svm import SVR

        spread, size = (moments(values, epsilon=1e-9)["deviation"] for values in (x, y))
        fitted = SVR(gamma=_GAMMA, C=10 * size, epsilon=0.01 * size).fit(x / spread, y)
        # The first row holds the scaling and the intercept, and each other a support vector.
        return np.vstack(
            [np.r_[spread, fitted.intercept_], np.c_[fitted.support_vectors_, fitted.dual_coef_[0]]]
        )

    @classmethod
    def _votes(cls, learner: Floats, x: Floats) -> Floats:
        distance = (((x / learner[0, :-1])[:, None] - learner[1:, :-1]) ** 2).sum(axis=2)
        return times(np.exp(-_GAMMA * distance), learner[1:, -1]) + learner[0, -1]
