"""Gradient-boosted trees, kept in XGBoost's own format."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from winnow.models.model import Model
from winnow.models.residuals import error_bands, held_out, with_bands
from winnow.models.samples import Samples
from winnow.timeline.arrays import Arrays, Floats

if TYPE_CHECKING:
    from xgboost import Booster

_SETTINGS = {
    "max_depth": 4,
    "eta": 0.04,
    "subsample": 0.6,
    "colsample_bynode": 0.3,
    "min_child_weight": 20,
    "max_bin": 64,
    "nthread": 1,
}


class Boosting(Model):
    """XGBoost. A trial with days held out sets the tree count and bands, then all days train it."""

    name = "xgboost"
    min_days = 10

    @classmethod
    def fit(cls, samples: Samples, seed: int) -> Arrays:
        import xgboost

        x, y, unseen = np.c_[samples.x, samples.member], samples.target, held_out(samples.day)
        settings, check = _SETTINGS | {"seed": seed}, xgboost.DMatrix(x[unseen], y[unseen])
        trial = xgboost.train(
            settings,
            xgboost.DMatrix(x[~unseen], y[~unseen]),
            num_boost_round=600,
            evals=[(check, "unseen")],
            early_stopping_rounds=30,
            verbose_eval=False,
        )
        trees = trial.best_iteration + 1
        booster = xgboost.train(settings, xgboost.DMatrix(x, y), trees)
        bands = error_bands(trial.predict(check, iteration_range=(0, trees)), y[unseen])
        return bands | {"booster": np.frombuffer(booster.save_raw("ubj"), np.uint8)}

    def predict(self, samples: Samples) -> Floats:
        point = self._booster.inplace_predict(np.c_[samples.x, samples.member])
        return with_bands(point, self.arrays)

    @cached_property
    def _booster(self) -> "Booster":
        from xgboost import Booster

        return Booster({"nthread": 1}, model_file=bytearray(self.arrays["booster"]))
