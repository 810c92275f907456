"""Grow a quantile forest once, and find the leaves that a study's rows fall in."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from winnow.models.forest import QuantileForest
from winnow.models.model import Model
from winnow.models.samples import Samples
from winnow.models.trained import fit
from winnow.timeline.arrays import Floats, Ints, first_known, median_known, or_zero
from winnow.valuation.study import Study

_TREES, _FEWEST_IN_A_LEAF, _MOST_GROWN_ON = 20, 3, 4000


class Leaves(NamedTuple):
    """A forest that is held fixed, for the rows that are `Study.game_rows`.

    Only trusted days shape it, or faults would get leaves of their own, and seem harmless.
    """

    leaf: Ints
    """Each row's in each tree, (n, trees). No two trees share a number."""
    outcome: Floats
    """What a row puts into its leaves, such as its reading less a baseline."""
    unit: Floats
    """How much of the row's target one unit of outcome is."""


Grower = Callable[[Study, int], Leaves]
"""From a study and a seed."""


def grower_of(model: type[Model], samples: Samples) -> Grower:
    """That of a kind's own forest or, where its model is another, one on that model's features."""
    if issubclass(model, QuantileForest):
        return partial(_own_leaves, model, samples)
    x = samples.with_features(list(filter(model.reads, samples.names))).x
    return partial(general_leaves, first_known(x, or_zero(median_known(x.T))))


def general_leaves(x: Floats, study: Study, seed: int) -> Leaves:
    """Extremely randomised trees on `x`, which learn the errors of the screen's regression."""
    from sklearn.ensemble import ExtraTreesRegressor

    rows = study.game_rows
    x, outcome, sound = x[rows], (study.y - study.screen.expected)[rows], study.trusted_rows[rows]
    forest = ExtraTreesRegressor(
        _TREES,
        min_samples_leaf=_FEWEST_IN_A_LEAF,
        max_features=0.33,
        bootstrap=True,
        max_samples=min(sound.sum(), _MOST_GROWN_ON),
        random_state=seed,
    ).fit(x[sound], outcome[sound])
    leaf = forest.apply(x)
    return Leaves(leaf + (leaf.max() + 1) * np.arange(_TREES), outcome, np.ones(len(x)))


def _own_leaves(model: type[QuantileForest], samples: Samples, study: Study, seed: int) -> Leaves:
    samples = replace(samples, target=study.y).take(study.game_rows)
    features, arrays = fit(model, samples.take(study.trusted_rows[study.game_rows]), seed)
    forest, samples = model(arrays), samples.with_features(features)
    return Leaves(forest.leaves(samples).T, *forest.as_learnt(samples))
