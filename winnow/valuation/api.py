"""Values of days and of features, on a user's own arrays."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from winnow.models.losses import Tariff
from winnow.timeline.arrays import Floats
from winnow.valuation.forest_game import forest_game
from winnow.valuation.leaves import general_leaves
from winnow.valuation.screen import slots_of
from winnow.valuation.shapley import Budget, Values, shapley
from winnow.valuation.study import FEWEST_DAYS, Study, over_folds

_DEFAULT = Budget()


def value_days(
    x: ArrayLike,
    y: ArrayLike,
    day: ArrayLike,
    *,
    over: float = 1.0,
    under: float = 1.0,
    model: Any = None,
    budget: Budget = _DEFAULT,
    seed: int = 0,
    screened: bool = True,
) -> Values:
    """The loss that each day saves over 365 days of forecasts, in the order of `np.unique(day)`.

    `x` is (n, features); `y` and `day` are (n,), with each day's rows in order of time. `over` and
    `under` are the cost of a unit of forecast above and below `y`. By default the model is a
    quantile forest, and the loss is that of its whole distribution. With "ridge", it is a ridge
    regression's point. A scikit-learn regressor is trained afresh for each coalition, which is
    thousands of times slower. `screened` bars days that look spoiled from validation.

    >>> x = np.random.default_rng(0).uniform(size=(960, 1))
    >>> day = np.arange(960) // 24
    >>> y = np.where(day == 7, 0.3, 1.0) * x[:, 0]
    >>> int(value_days(x, y, day).values.argmin())
    7
    """
    study = study_of(x, y, day, Tariff(over, under), screened)
    if model in (None, "forest"):
        leaves = general_leaves(study.x[:, :-1], study, seed)
        return shapley(forest_game(study, leaves), budget, seed)
    if isinstance(model, str) and model != "ridge":
        raise ValueError(f'model should be "forest", "ridge" or a regressor, not {model!r}')
    retrained = partial(study.retrain_game, forecast=partial(_forecast, model))
    game = study.ridge_game if isinstance(model, str) else retrained
    return over_folds(study.values_by_fold(game, budget, seed))


def value_features(
    x: ArrayLike,
    y: ArrayLike,
    day: ArrayLike,
    *,
    groups: Sequence[Sequence[int]] | None = None,
    over: float = 1.0,
    under: float = 1.0,
    budget: Budget = _DEFAULT,
    seed: int = 0,
    screened: bool = True,
) -> Values:
    """The same for each column of `x`, or each of some `groups` of columns, such as a source's."""
    study = study_of(x, y, day, Tariff(over, under), screened)
    width = study.x.shape[1] - 1
    columns = [np.array(group, int) for group in groups or [[n] for n in range(width)]]
    used = np.concatenate(columns)
    if len(set(used)) < len(used) or not set(used) <= set(range(width)):
        raise ValueError(f"groups should name columns from 0 to {width - 1}, each at most once")
    return study.column_values(columns, budget, seed)


def study_of(x: ArrayLike, y: ArrayLike, day: ArrayLike, tariff: Tariff, screened: bool) -> Study:
    """Raises ValueError for arrays that cannot be valued."""
    table, target, days = np.asarray(x, float), np.asarray(y, float), np.asarray(day)
    if table.ndim != 2 or not table.shape[:1] == target.shape == days.shape:
        raise ValueError("x should be (n, features), and y and day (n,)")
    if not np.isfinite(np.c_[table, target]).all():
        raise ValueError("x and y should have no missing values. Drop or fill those rows")
    if len(np.unique(days)) < FEWEST_DAYS:
        raise ValueError(f"at least {FEWEST_DAYS} days are needed, not {len(np.unique(days))}")
    if not (tariff.over > 0 and tariff.under > 0):
        raise ValueError("over and under should be above 0")
    return Study.of(table, target, days, slots_of(days), np.ones(len(target)), tariff, screened)


def _forecast(model: Any, x: Floats, y: Floats, unseen: Floats) -> Floats:
    from sklearn.base import clone

    return clone(model).fit(x, y).predict(unseen)
