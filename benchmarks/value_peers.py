"""Other ways to value days, from their papers. Each gives a figure a day; higher is better."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from winnow.valuation.forest_game import forest_game
from winnow.valuation.leaves import Leaves
from winnow.valuation.shapley import Budget
from winnow.valuation.study import HELD_OUT, Study, over_folds

TREES = {"min_samples_leaf": 5, "max_features": 0.33, "random_state": 0}
NEIGHBOURS, VALIDATION_ROWS = 100, 1024


def daily(study: Study, values: np.ndarray) -> np.ndarray:
    return np.bincount(study.day, values) / np.bincount(study.day)


def ridge_shapley(study: Study) -> np.ndarray:
    return over_folds(study.values_by_fold(study.ridge_game, Budget(64), 0)).values


def data_oob(study: Study) -> np.ndarray:
    """Kwon and Zou (2023): a row's mean score by the bagged trees that did not draw it."""
    forest = RandomForestRegressor(50, **TREES).fit(study.x, study.y)
    errors = np.array([(tree.predict(study.x) - study.y) ** 2 for tree in forest.estimators_])
    for own, drawn in zip(errors, forest.estimators_samples_, strict=True):
        own[drawn] = np.nan
    return -daily(study, np.nanmean(errors, axis=0))


def knn_shapley(study: Study) -> np.ndarray:
    """The recursion of Jia et al. (2019), on winnow's validation days.

    A neighbour scores by how near its outcome is. Those within a day are put last.
    """
    values, rank = np.zeros(len(study.y)), np.arange(1, len(study.y) + 1)
    weight = np.minimum(NEIGHBOURS, rank) / rank / NEIGHBOURS
    for row in study.scored(study.fold != HELD_OUT, rank - 1, VALIDATION_ROWS):
        distance = cdist(study.x[[row]], study.x)[0]
        order = np.where(abs(study.day - study.day[row]) <= 1, np.inf, distance).argsort()
        score = -abs(study.y[order] - study.y[row])
        # Against an average neighbour, or a row would lose merely by being near.
        score -= score[:NEIGHBOURS].mean()
        values[order] += (-np.diff(score, append=0) * weight)[::-1].cumsum()[::-1]
    return daily(study, values)


def leave_one_out(study: Study, leaves: Leaves) -> np.ndarray:
    """In winnow's own game, on the same leaves."""
    game, days = forest_game(study, leaves), np.arange(len(study.rows))
    return np.array([game.whole - game.utility(np.delete(days, day)) for day in days])


def out_of_fold_error(study: Study) -> np.ndarray:
    """The day's mean squared error, by trees that were trained on the other folds."""
    folds = PredefinedSplit(study.fold[study.day])
    fitted = cross_val_predict(ExtraTreesRegressor(20, **TREES), study.x, study.y, cv=folds)
    return -daily(study, (fitted - study.y) ** 2)
