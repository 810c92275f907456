"""What a training leaves behind: each model's fit, the guard's profile, and what was done when."""

from typing import Any

import numpy as np
from pydantic import BaseModel

from winnow.forecaster.guard.profile import Profile
from winnow.forecaster.pool import Pool, history_shape
from winnow.forecaster.state.values import Array, State, Value
from winnow.models.model import Model
from winnow.models.samples import ROW_FIELDS, Samples
from winnow.models.trained import Trained, fit
from winnow.schemas.series import Series


class Fit(Value):
    """One trained model of a pool and product."""

    stored_as = "model"

    features: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    shape: int = 0
    """The pool's `shape` at the time. Under other settings the fit makes no sense."""
    arrays: dict[str, Array] = {}
    """What the model's `fit` returned or, with `refit_seed`, the rows that it was given."""
    refit_seed: int | None = None
    """Set where the model's state is not data, so that it must be fitted again to be used."""
    error: str | None = None
    """Why it cannot be used."""
    _trained: Trained | None = None

    @classmethod
    def of(
        cls, model: type[Model], samples: Samples, needs: tuple[str, ...], shape: int, seed: int
    ) -> "Fit":
        """Train a model. This may run in the process pool."""
        features, arrays = fit(model, samples, seed)
        if all(map(_is_data, arrays.values())):
            return cls(features=features, needs=needs, shape=shape, arrays=arrays)
        if model.reads_history:
            raise ValueError("a model that reads the history must return only arrays of numbers")
        rows = samples.with_features(features)
        arrays = {name: getattr(rows, name) for name in ROW_FIELDS}
        return cls(features=features, needs=needs, shape=shape, arrays=arrays, refit_seed=seed)

    def trained(self, model: type[Model], pool: Pool) -> Trained:
        """The model, ready to forecast. With `refit_seed`, the first call is a whole training."""
        if self.error:
            raise RuntimeError(self.error)
        if self._trained is None or type(self._trained.model) is not model:
            arrays = self.arrays
            if self.refit_seed is not None:
                rows = Samples(**arrays, names=self.features, series=pool.members[0])
                arrays = model.fit(rows, self.refit_seed)
            self._trained = Trained(model(arrays), self.features, self.needs)
        return self._trained


def _is_data(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.ndim > 0


def trained_model(state: State, pool: Pool, product: str, model: type[Model]) -> Trained | None:
    """The newest fit of a model, if there is one that suits the settings."""
    if not model.min_days:
        return Trained(model({}))
    found = state.find(Fit, pool.key, product, model.name)
    is_usable = found is not None and (found.error or found.shape == pool.shape)
    return found.trained(model, pool) if found and is_usable else None


class LastFit(BaseModel):
    """When a model was last trained, and on how much."""

    at: int
    days: int
    pruned: set[tuple[str, int]]
    """The series and days that were left out."""


class Training(Value):
    """What the earlier trainings of a pool and product did, from which the next is planned."""

    stored_as = "training"

    recipe: int
    """The pool's `recipe` at the time. Under another, everything is trained anew."""
    candidates: list[str] = []
    backfills: int = 0
    """How often the pool's inputs had had old facts."""
    undone: int = 0
    """How many pruned days the user had brought back."""
    backtest_days: int = 0
    """How many days there were at the last backtest."""
    hindcasts: list[str] = []
    """The pool's `hindcasts` at the time."""
    models: dict[str, LastFit] = {}


class StoredProfile(Value):
    """What the guard learnt of a series in the last training of a product."""

    stored_as = "profile"

    shape: int
    """The series' `history_shape` at the time."""
    profile: Profile


def profile_of(state: State, series: Series, product: str) -> Profile | None:
    """The guard's profile, unless the settings have since changed how the facts are read."""
    found = state.find(StoredProfile, series.name, product)
    return found.profile if found and found.shape == history_shape(series) else None
