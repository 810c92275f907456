"""pyDVL's side of benchmarks/valuation.py, which runs it in pyDVL's own environment."""

import sys
import time

import numpy as np
from joblib import parallel_config
from pydvl.valuation import (
    Dataset,
    GroupedDataset,
    MinUpdates,
    ModelUtility,
    RelativeTruncation,
    SupervisedScorer,
    TMCShapleyValuation,
)
from pydvl.valuation.types import Sample
from sklearn.base import BaseEstimator, RegressorMixin


class PriorRidge(RegressorMixin, BaseEstimator):
    """The game's model in bare numpy, which is quicker than scikit-learn's Ridge."""

    def __init__(self, prior):
        self.prior = prior

    def fit(self, x, y):
        gram, moment = self.prior[:-1, :-1] + x.T @ x, self.prior[:-1, -1] + x.T @ y
        self.slopes_ = np.linalg.solve(gram, moment)
        return self

    def predict(self, x):
        return x @ self.slopes_


def main(folder: str, permutations: int, cores: int) -> None:
    game = dict(np.load(f"{folder}/game.npz"))
    over, under = game["rates"]

    def money(model, x, y):
        error = model.predict(x) - y
        return -np.maximum(over * error, -under * error).sum()

    model, unseen = PriorRidge(game["prior"]), (game["unseen_x"], game["unseen_y"])
    empty = money(PriorRidge(game["prior"]).fit(game["x"][:0], game["y"][:0]), *unseen)
    utility = ModelUtility(
        model, SupervisedScorer(money, Dataset(*unseen), empty), catch_errors=False
    )
    days = GroupedDataset(game["x"], game["y"], np.arange(len(game["y"])) // 24)

    def run(updates: int) -> TMCShapleyValuation:
        truncation = RelativeTruncation(*game["truncation"])
        return TMCShapleyValuation(utility, truncation, MinUpdates(updates), seed=0).fit(days)

    with parallel_config(n_jobs=cores):
        run(cores)  # Starts its processes, which is not what is being timed.
        began = time.perf_counter()
        valuation = run(permutations)
        seconds = time.perf_counter() - began

    strategy = valuation.sampler.make_strategy(valuation.utility, None)
    marginals, values = np.zeros((2, len(days)))
    for update in strategy.process([Sample(None, game["order"])], lambda: False):
        marginals[update.idx] = update.sign * np.exp(update.log_update)
    result = valuation.result
    values[result.indices] = result.values
    found = {"values": values, "marginals": marginals, "permutations": result.counts.mean()}
    np.savez(f"{folder}/result.npz", seconds=seconds, **found)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
