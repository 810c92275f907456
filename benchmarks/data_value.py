"""The value experiments on three farms of GEFCom2014.

python benchmarks/data_value.py DATA    # DATA holds gefcom2014-wind/
"""

import sys
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import xgboost
from public import gefcom2014
from scipy.stats import spearmanr

from winnow.replay import store_of_files
from winnow.steps.processes import cores, use_one_thread
from winnow.valuation.appraisal import Appraisal, appraise
from winnow.valuation.shapley import Budget, shapley
from winnow.valuation.study import Study

BUDGET = Budget(1024, threads=cores())


def boosted_trees(x: np.ndarray, y: np.ndarray, unseen: np.ndarray) -> np.ndarray:
    settings = {"max_depth": 3, "eta": 0.25, "max_bin": 32, "min_child_weight": 30, "nthread": 1}
    return xgboost.train(settings, xgboost.QuantileDMatrix(x, y, max_bin=32), 15).inplace_predict(
        unseen
    )


def agreement(found: Appraisal) -> None:
    """The stand-in against retraining boosted trees for each coalition, on 75 days."""
    whole, rows = found.study, found.study.day > found.study.day.max() - 75
    study = Study.of(
        whole.x[rows, :-1], whole.y[rows], whole.day[rows], found.samples.scale[rows], whole.tariff
    )
    stand_in = shapley(study.ridge_game(0), BUDGET, 0).values
    game, few = study.retrain_game(0, boosted_trees), replace(BUDGET, permutations=32)
    one, other = (shapley(game, few, seed).values for seed in (1, 2))
    print(
        f"  retraining: rho {spearmanr(one + other, stand_in).statistic:.2f} with the stand-in,"
        f" {spearmanr(one, other).statistic:.2f} between its two halves"
    )


if __name__ == "__main__":
    use_one_thread()
    settings = gefcom2014.training_files(Path(sys.argv[1]), (1, 4, 7))
    with store_of_files(settings) as store:
        farms = [appraise(store.facts, series, BUDGET, 0) for series in settings.series.values()]
    for farm, other in zip(farms, [*farms[1:], farms[0]], strict=True):
        print(f"{farm.series.name}: noisy-label AUC {farm.noisy_label_auc:.2f}")
        print(f"  learned: {farm.learned_here:.2f} here, {farm.learned_at(other):.2f} at the next")
        agreement(farm)
    for title, whole in (("removing_days", 0), ("adding_inputs", -1)):
        print(f"{title}: loss against that with all, the mean of the farms")
        for order in ("value", "entropy", "random"):
            curves = [asdict(getattr(farm, title))[order] for farm in farms]
            print(
                f"  {order:8}", np.mean([curve / curve[whole] for curve in curves], axis=0).round(3)
            )
