"""Train a model and forecast with it, on just the features that it knows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from winnow.models.model import LEVELS, Model
from winnow.models.samples import Samples
from winnow.timeline.arrays import Arrays, Floats

_RAREST_FEATURE = 0.2


@dataclass(frozen=True)
class Trained:
    """Takes rows with any features, and gives the model those that it was trained on."""

    model: Model
    features: tuple[str, ...] | None = None
    """None for a model that needs no training, and takes whatever there is."""
    needs: tuple[str, ...] = ()
    """A row that has none of these features gets no forecast."""

    def predict(self, samples: Samples) -> Floats:
        """Quantiles that do not cross, (n, len(LEVELS)); NaN for rows that lack what it needs."""
        quantiles = np.full((len(samples), len(LEVELS)), np.nan)
        rows = ~samples.lacking(self.needs)
        if rows.any():
            known = samples if rows.all() else samples.take(rows)
            known = known.with_features(self.features or samples.names)
            made, wanted = self.model.predict(known), (len(known), len(LEVELS))
            if np.shape(made) != wanted:
                raise ValueError(f"predict gave the shape {np.shape(made)}, and not {wanted}")
            quantiles[rows] = np.sort(made, axis=1)
        return quantiles

    def explain(self, samples: Samples) -> tuple[list[str], dict[str, Any]]:
        """The inputs that the model chose, and its explanation of these rows."""
        if self.features is None or not len(samples):
            return [], {}
        explanation = self.model.explained(samples.with_features(self.features))
        return self.model.screened(self.features), explanation


def fit(model: type[Model], samples: Samples, seed: int) -> tuple[tuple[str, ...], Arrays]:
    """The features that are there often enough to learn from, and the model's arrays."""
    often = np.isfinite(samples.x).mean(axis=0) >= _RAREST_FEATURE
    features = tuple(
        name for name, used in zip(samples.names, often, strict=True) if used and model.reads(name)
    )
    return features, model.fit(samples.with_features(features), seed)


def fit_and_predict(model: type[Model], past: Samples, future: Samples, seed: int) -> Floats:
    """One fold of a backtest, (len(future), len(LEVELS)); NaN where the past is too short."""
    if not model.min_days:
        return Trained(model({})).predict(future)
    if len(np.unique(past.day)) < model.min_days:
        return np.full((len(future), len(LEVELS)), np.nan)
    features, arrays = fit(model, past, seed)
    return Trained(model(arrays), features).predict(future)
