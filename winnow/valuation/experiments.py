"""Do the values mean anything? Every curve is scored on the fold that no game validated on."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import mannwhitneyu, spearmanr

from winnow.timeline.arrays import Floats, Ints
from winnow.valuation.entropy import entropy
from winnow.valuation.forest_game import forest_game
from winnow.valuation.learned import ValueModel
from winnow.valuation.leaves import Grower, Leaves
from winnow.valuation.shapley import Budget, shapley
from winnow.valuation.study import HELD_OUT, Study

SHARES_REMOVED = np.arange(0, 0.81, 0.1)
_RANDOM_ORDERS = 10
_FEW_ORDERS = Budget(permutations=16)
_NOISY_SHARE = 0.2


@dataclass(frozen=True)
class Curves:
    """The yearly loss at each step, for three orders of the players."""

    value: Floats
    entropy: Floats
    random: Floats


def day_entropies(study: Study) -> Floats:
    """The entropy of each day's readings; the lowest for a day with only one."""
    found = np.array([entropy(study.y[rows]) for rows in study.rows])
    return np.where(np.isnan(found), np.nanmin(found), found)


def input_entropies(study: Study, columns: list[Ints]) -> Floats:
    """The mean entropy of each input's columns."""
    rows = study.x[:: len(study.x) // 2000 + 1]
    return np.array([np.mean([entropy(rows[:, column]) for column in own]) for own in columns])


def removal_order(study: Study, leaves: Leaves, seed: int) -> Ints:
    """The days outside the fifth fold, lowest value first, valued again at each of SHARES_REMOVED.

    Days of one sort share a value, and the last of them are worth more than the first.
    """
    left = study.fold != HELD_OUT
    order = np.arange(0)
    for count in np.diff(np.r_[SHARES_REMOVED * left.sum(), left.sum()].astype(int)):
        values = shapley(forest_game(study, leaves, left), _FEW_ORDERS, seed).values
        order = np.r_[order, np.where(left, values, np.inf).argsort()[:count]]
        left[order] = False
    return order


def removing_days(study: Study, leaves: Leaves, seed: int) -> Curves:
    """Lowest first, at SHARES_REMOVED. Next to no prior makes up for the days that go."""
    taking_part = study.fold != HELD_OUT
    game = forest_game(study, leaves, taking_part, held_out=True, prior_share=1e-4)

    def curve(order: Ints) -> Floats:
        return -np.array([game.utility(order[int(s * len(order)) :]) for s in SHARES_REMOVED])

    days, random = np.flatnonzero(taking_part), np.random.default_rng(seed)
    return Curves(
        curve(removal_order(study, leaves, seed)),
        curve(days[day_entropies(study)[days].argsort()]),
        np.mean([curve(random.permutation(days)) for _ in range(_RANDOM_ORDERS)], axis=0),
    )


def adding_inputs(study: Study, columns: list[Ints], values: Floats, seed: int) -> Curves:
    """Highest first, from none to all."""
    game = study.column_game(HELD_OUT, columns)

    def curve(merit: Floats) -> Floats:
        order = (-merit).argsort()
        return -np.array([game.utility(order[:size]) for size in range(len(order) + 1)])

    chance = np.random.default_rng(seed).random((_RANDOM_ORDERS, len(values)))
    by_entropy = curve(input_entropies(study, columns))
    return Curves(curve(values), by_entropy, np.mean(list(map(curve, chance)), axis=0))


def noisy_label_auc(study: Study, grower: Grower, budget: Budget, seed: int) -> float:
    """How often a day with N(0, 1) added to its standardised labels ranks below a clean one."""
    random = np.random.default_rng(seed)
    noisy = random.permutation(len(study.rows)) < _NOISY_SHARE * len(study.rows)
    noise = noisy[study.day] * random.normal(0, study.y.std(), len(study.y))
    spoiled = replace(study, y=study.y + noise)
    values = shapley(forest_game(spoiled, grower(spoiled, seed)), budget, seed).values
    return float(
        mannwhitneyu(values[~noisy], values[noisy]).statistic / noisy.sum() / (~noisy).sum()
    )


def learned_on_own_site(study: Study, values: Floats) -> float:
    """The rank correlation on the last quarter of the days, of a model that saw the rest."""
    known = int(0.75 * len(values))
    x, past = study.x[:, :-1], study.day < known
    model = ValueModel.fit(x[past], study.y[past], study.day[past], values[:known])
    predicted = model.predict(x[~past], study.y[~past], study.day[~past])
    return float(spearmanr(predicted, values[known:]).statistic)


def learned_on_another_site(home: Study, known: Floats, away: Study, values: Floats) -> float:
    """The rank correlation at `away`, of a model that has seen only `home`'s values."""
    rows = away.x[:, :-1], away.y, away.day
    model = ValueModel.fit(home.x[:, :-1], home.y, home.day, known).carried_to(*rows)
    return float(spearmanr(model.predict(*rows), values).statistic)
