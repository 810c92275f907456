"""The value experiments on three farms of GEFCom2014.

python benchmarks/data_value.py DATA [PART ...]    # DATA holds gefcom2014-wind/

The parts are faults, removal, agreement and inputs. All of them take about a quarter of an hour.
"""

import sys
import time
from collections import defaultdict
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
import value_peers
from public import gefcom2014
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from winnow.kinds.wind.learners import Forest, SmallForest
from winnow.models.losses import pinball
from winnow.models.model import LEVELS, Model
from winnow.models.samples import Samples
from winnow.models.trained import fit_and_predict
from winnow.replay import store_of_files
from winnow.steps.processes import use_one_thread
from winnow.valuation.appraisal import Appraisal, appraise
from winnow.valuation.experiments import (
    SHARES_REMOVED,
    learned_on_another_site,
    learned_on_own_site,
    removal_order,
)
from winnow.valuation.forest_game import forest_game, prior_share_of
from winnow.valuation.game import Game
from winnow.valuation.leaves import Leaves, grower_of
from winnow.valuation.retention import SCHEDULED
from winnow.valuation.shapley import Budget, shapley
from winnow.valuation.study import HELD_OUT, Study

FARMS, SPOILED_SHARE, RETRAINED_DAYS = (1, 4, 7), 0.2, 75


def leaves_of(samples: Samples, study: Study) -> Leaves:
    return grower_of(SmallForest, samples)(study, 0)


def forest_shapley(samples: Samples, study: Study, budget: Budget = SCHEDULED) -> np.ndarray:
    return shapley(forest_game(study, leaves_of(samples, study)), budget, 0).values


def loss(model: type[Model], past: Samples, unseen: Samples, seed: int) -> float:
    return float(pinball(unseen.target, fit_and_predict(model, past, unseen, seed), LEVELS).mean())


def spoilt(study: Study) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """A fifth of the days, and all the labels with each fault put into those."""
    random, y, day = np.random.default_rng(0), study.y, study.day
    spoiled = random.permutation(day.max() + 1) < SPOILED_SHARE * (day.max() + 1)
    wrong = {
        "noise": y + random.normal(0, y.std(), len(y)),
        "cut": y * random.uniform(0.3, 0.5, len(spoiled))[day],
        "8 hours late": np.roll(y, 8),
        "times 4": 4 * y,
    }
    return spoiled, {fault: np.where(spoiled[day], labels, y) for fault, labels in wrong.items()}


def faults(farms: list[Appraisal]) -> None:
    """How often a spoiled day ranks below a sound one, for each method and each fault."""
    methods = {
        "winnow": forest_shapley,
        "ridge Shapley": lambda _, study: value_peers.ridge_shapley(study),
        "Data-OOB": lambda _, study: value_peers.data_oob(study),
        "KNN-Shapley": lambda _, study: value_peers.knn_shapley(study),
        "leave-one-out": lambda rows, one: value_peers.leave_one_out(one, leaves_of(rows, one)),
        "out-of-fold error": lambda _, study: value_peers.out_of_fold_error(study),
    }
    found, seconds = defaultdict(lambda: defaultdict(str)), defaultdict(list)
    for farm in farms:
        spoiled, wrong = spoilt(farm.study)
        for fault, labels in wrong.items():
            for name, method in methods.items():
                study = replace(farm.study, y=labels)
                began = time.process_time()
                values = method(farm.samples, study)
                seconds[name].append(time.process_time() - began)
                found[fault][name] += f" {roc_auc_score(spoiled, -values):.2f}"
    times = {name: round(np.median(own), 1) for name, own in seconds.items()}
    print("AUC at each farm", pd.DataFrame(found).assign(seconds=times).to_string(), sep="\n")


@dataclass(frozen=True)
class Turned(Study):
    """With another fold held out."""

    turn: int = 0

    @property
    def fold(self) -> np.ndarray:
        return (np.arange(len(self.rows)) // 3 + self.turn) % (HELD_OUT + 1)


def removal(farms: list[Appraisal]) -> None:
    """The real forest, trained again without some clean days. Each fold is held out in turn."""
    for farm in farms:
        turns = [_removal_losses(farm, turn) for turn in range(HELD_OUT + 1)]
        curves = sum(turns[1:], turns[0])
        print(f"{farm.series.name}: loss against that with every day, by the share removed")
        print((curves / curves.iloc[0]).T.round(3))


def _removal_losses(farm: Appraisal, turn: int) -> pd.DataFrame:
    given = {field.name: getattr(farm.study, field.name) for field in fields(Study)}
    study, samples = Turned(**given, turn=turn), farm.samples
    days, shares = np.flatnonzero(study.fold != HELD_OUT), SHARES_REMOVED[:6]
    unseen = samples.take(study.fold[study.day] == HELD_OUT)

    def curve(order: np.ndarray) -> list[float]:
        kept = (np.isin(study.day, order[int(share * len(order)) :]) for share in shares)
        return [loss(Forest, samples.take(rows), unseen, turn) for rows in kept]

    random = np.random.default_rng(turn)
    curves = {
        "value": curve(removal_order(study, leaves_of(samples, study), turn)),
        "entropy": curve(days[farm.day_entropies[days].argsort()]),
        "random": np.mean([curve(random.permutation(days)) for _ in range(2)], axis=0),
    }
    return pd.DataFrame(curves, shares)


@dataclass(frozen=True)
class Retraining(Game):
    """The forest is grown again for each coalition, with its regression."""

    samples: Samples
    day: np.ndarray
    prior: np.ndarray
    unseen: Samples
    seed: int

    @property
    def players(self) -> int:
        return self.day.max() + 1

    def utility(self, coalition: np.ndarray) -> float:
        rows = np.r_[self.prior, np.flatnonzero(np.isin(self.day, coalition))]
        return -loss(SmallForest, self.samples.take(rows), self.unseen, self.seed)


def agreement(farms: list[Appraisal]) -> None:
    """The values of the last 75 days, beside two retrainings that share no random choice.

    All are scored on the same rows, from the earlier days.
    """
    for farm in farms:
        study, samples = farm.study, farm.samples
        first = len(study.rows) - RETRAINED_DAYS
        rows, earlier = np.flatnonzero(study.day >= first), study.day < first - 1
        unseen = samples.take(np.flatnonzero(earlier & study.trusted_rows)[::7])
        fixed = forest_game(study, leaves_of(samples, study), np.arange(len(study.rows)) >= first)
        ours = shapley(fixed, Budget(256), 0).values[first:]
        ridge = value_peers.ridge_shapley(study)[first:]
        retrained = []
        for seed in (1, 2):
            size = int(prior_share_of(study) * len(rows))
            prior = np.random.default_rng(seed).choice(len(rows), size, replace=False)
            game = Retraining(samples.take(rows), study.day[rows] - first, prior, unseen, seed)
            retrained.append(shapley(game, Budget(16), seed).values)
        rho = spearmanr([*retrained, ours, ridge], axis=1).statistic
        print(
            f"{farm.series.name}: rank correlation with a retraining: another {rho[0, 1]:.2f}, "
            f"winnow {rho[2, :2].mean():.2f}, ridge Shapley {rho[3, :2].mean():.2f}"
        )


def inputs(farms: list[Appraisal]) -> None:
    """The learned model of a day's value, and the curve of adding inputs."""
    for fault in (None, "cut"):
        studies = [replace(f.study, y=spoilt(f.study)[1].get(fault, f.study.y)) for f in farms]
        valued = [(s, forest_shapley(f.samples, s)) for f, s in zip(farms, studies, strict=True)]
        for farm, one, other in zip(farms, valued, [*valued[1:], valued[0]], strict=True):
            here, there = learned_on_own_site(*one), learned_on_another_site(*one, *other)
            about = f"{farm.series.name}, {fault or 'clean'}"
            print(f"{about}: learned model {here:.2f} here, {there:.2f} at the next farm")
    print("adding inputs: loss against that with all, the mean of the farms")
    for order in ("value", "entropy", "random"):
        curves = [asdict(farm.adding_inputs)[order] for farm in farms]
        print(f"  {order:8}", np.mean([curve / curve[-1] for curve in curves], axis=0).round(3))


if __name__ == "__main__":
    use_one_thread()
    parts = {part.__name__: part for part in (faults, removal, agreement, inputs)}
    settings = gefcom2014.training_files(Path(sys.argv[1]), FARMS)
    with store_of_files(settings) as store:
        farms = [appraise(store.facts, one, Budget(128), 0) for one in settings.series.values()]
    for name in sys.argv[2:] or parts:
        parts[name](farms)
