"""Value the days, propose a prune, and prove it before it is applied."""

from dataclasses import dataclass

import numpy as np

from winnow.models.kind import PrunedKind
from winnow.models.losses import Tariff, pinball
from winnow.models.model import LEVELS
from winnow.models.samples import Samples
from winnow.models.trained import fit_and_predict
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.valuation.game import RidgeGame, day_grams, prior_of
from winnow.valuation.screen import trusted_days
from winnow.valuation.shapley import shapley

MIN_DAYS = 60
_FOLDS = 4
_PERMUTATIONS = 20
_PRIOR_DAYS = 30
_VALIDATION_ROWS = 2048
_TRUNCATION = 0.001
_SHARES = np.arange(0, 0.41, 0.025)


@dataclass(frozen=True)
class Review:
    """Values are the loss that is saved over a year of forecasts."""

    days: Ints
    values: Floats
    errors: Floats
    kept: Mask
    features: dict[str, float]
    saving: float | None
    """The share of the real model's loss that the prune saved on held-out days."""


def review(kind: PrunedKind, samples: Samples, tariff: Tariff, seed: int) -> Review:
    """Cross-fit the values over all seasons. A fifth of the days is held out for the proof."""
    days, day = np.unique(samples.day, return_inverse=True)
    columns = kind.stand_in(samples)
    x = np.column_stack(list(columns.values()))
    x = np.c_[(x - x.mean(axis=0)) / (x.std(axis=0) + 1e-9), np.ones(len(x))]
    trusted, grams = trusted_days(x, samples.target, day), day_grams(x, samples.target, day)
    # Blocks of days go together, because one day's weather errors last into the next.
    fold = days // 3 % (_FOLDS + 1)

    games, values = [], np.full((2, _FOLDS, len(days)), np.nan)
    for number in range(_FOLDS):
        players = fold != number
        rows = np.flatnonzero((~players & trusted)[day])
        rows = rows[:: len(rows) // _VALIDATION_ROWS + 1]
        weight = samples.scale[rows] * 365 * len(samples) / len(days) / max(len(rows), 1)
        prior = prior_of(grams[players], _PRIOR_DAYS, penalty=1.0)
        game = RidgeGame(grams[players], prior, x[rows], samples.target[rows], weight, tariff)
        values[:, number, players] = shapley(game, _PERMUTATIONS, seed + number, _TRUNCATION)
        games.append(game)
    value = np.nanmean(values[0], axis=0)
    error = np.sqrt(np.nansum(values[1] ** 2, axis=0)) / np.isfinite(values[1]).sum(axis=0)

    share = _SHARES[np.argmin(_removal_curve(games, values[0]))]
    kept = value.argsort().argsort() >= int(share * len(days))
    saving = None
    if not kept.all():
        held_out = fold == _FOLDS
        saving = _saving(kind, samples, ~held_out[day], kept[day], (held_out & trusted)[day], seed)
        if saving <= 0:
            kept, saving = np.ones(len(days), bool), None
    return Review(days, value, error, kept, _feature_values(games, list(columns), seed), saving)


def _removal_curve(games: list[RidgeGame], values: Floats) -> Floats:
    """The loss after dropping each share of the days. A fold ranks them by the others' values."""
    losses = np.zeros(len(_SHARES))
    for number, game in enumerate(games):
        others = np.delete(values, number, axis=0)[:, np.isfinite(values[number])]
        order = np.nanmean(others, axis=0).argsort()
        losses -= [game.utility(order[int(share * len(order)) :]) for share in _SHARES]
    return losses


def _saving(
    kind: PrunedKind, samples: Samples, training: Mask, kept: Mask, proof: Mask, seed: int
) -> float:
    if not proof.any():
        return 0.0
    test = samples.take(proof)
    before, after = (
        pinball(test.target, fit_and_predict(kind.judge, samples.take(rows), test, seed), LEVELS)
        for rows in (training, training & kept)
    )
    return round(float(1 - after.mean() / before.mean()), 6) if before.any() else 0.0


def _feature_values(games: list[RidgeGame], names: list[str], seed: int) -> dict[str, float]:
    """Shapley values of the stand-in's columns. The constant is in every coalition."""
    random, values = np.random.default_rng(seed), np.zeros(len(names))
    for game in games:
        total = game.prior + game.grams.sum(axis=0)
        for _ in range(_PERMUTATIONS):
            order = random.permutation(len(names))
            used = np.ones((len(names) + 1, len(total)))
            used[:, order] = np.tri(len(names) + 1, len(names), -1)
            masked = total * used[:, :, None] * used[:, None] + np.eye(len(total)) * (
                1 - used[:, None]
            )
            values[order] += np.diff(game.utilities_of(masked))
    return dict(zip(names, (values / len(games) / _PERMUTATIONS).tolist(), strict=True))
