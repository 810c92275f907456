"""Value the days and inputs, propose a prune, and prove it before it is applied."""

from dataclasses import dataclass, replace

import numpy as np

from winnow.forecaster.state.retained import Policy
from winnow.kinds.parts.retention import Input, Retention
from winnow.models.losses import Tariff, pinball
from winnow.models.model import LEVELS
from winnow.models.samples import Samples
from winnow.models.trained import fit_and_predict
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.valuation.inputs import Worth, study_of_inputs, value_inputs
from winnow.valuation.shapley import Budget
from winnow.valuation.study import FOLDS, HELD_OUT, Study, over_folds

MIN_DAYS = 60
SCHEDULED = Budget(permutations=64, precision=0)
_SHARES = np.arange(0, 0.41, 0.02)
_EQUAL = 0.001
"""Losses within this share of each other are equal, and then the smaller set wins."""
_CLEAR_GAIN = 0.015
_RAREST = 0.02
_JUDGED_ROWS = 5000


@dataclass(frozen=True)
class Review:
    """Values are the loss that is saved over a year of forecasts."""

    days: Ints
    values: Floats
    errors: Floats
    reasons: list[str | None]
    """Why each day is left out; None for one that is kept."""
    rare: Mask
    inputs: list[Worth]
    sources: list[Worth]
    dropped_inputs: list[Input]
    saving: float | None
    """The share of the real model's loss that the prune saved on held-out days."""


def review(
    rules: Retention,
    samples: Samples,
    source: str,
    tariff: Tariff,
    policy: Policy,
    seed: int,
    budget: Budget = SCHEDULED,
) -> Review:
    """Decide which days and inputs to train on. `source` names the series' main one."""
    days, inputs = np.unique(samples.day), rules.inputs(samples, source)
    study, _ = study_of_inputs([one for one in inputs if one.core], samples, tariff)
    by_fold = study.values_by_fold(study.ridge_game, budget, seed)
    values, errors, _ = over_folds(by_fold)
    rare = _rare_days(study, rules.extreme(samples))
    dropped, pinned = np.isin(days, list(policy.dropped)), np.isin(days, list(policy.pinned))

    low = values.argsort().argsort() < int(_share_to_drop(study, by_fold.values) * len(days))
    low &= ~(rare | pinned | _last_of_their_season(days, study.trusted, low))
    by_input, by_source = value_inputs(
        inputs,
        samples,
        tariff,
        replace(budget, permutations=min(budget.permutations // 4, 512)),
        seed,
    )
    least = _EQUAL * sum(worth.value for worth in by_input)
    idle = [
        one
        for one, worth in zip(inputs, by_input, strict=True)
        if worth.value < least and not one.core
    ]
    low, idle, saving = _proved(rules, samples, study, dropped, low, idle, seed)

    surplus = _surplus(days, values, ~(low | dropped), rare | pinned, policy.max_days)
    reasons = np.select([dropped, low, surplus], ["dropped", "low_value", "max_days"], "")
    left_out = [reason or None for reason in reasons.tolist()]
    return Review(days, values, errors, left_out, rare, by_input, by_source, idle, saving)


def _share_to_drop(study: Study, values: Floats) -> float:
    """The lowest point of the removal curve. Each fold ranks its days by the others' values."""
    losses = np.zeros(len(_SHARES))
    for fold in range(FOLDS):
        game, others = study.ridge_game(fold), np.delete(values, fold, axis=0)
        order = np.nanmean(others[:, study.fold != fold], axis=0).argsort()
        losses -= [game.utility(order[int(share * len(order)) :]) for share in _SHARES]
    return float(_SHARES[losses <= (1 + _EQUAL) * losses.min()][-1])


def _rare_days(study: Study, extreme: Mask) -> Mask:
    """Storms, which the stand-in cannot tell from curtailment, and sound days unlike any other."""
    inverse = np.linalg.inv(study.grams.sum(axis=0)[:-1, :-1] + np.eye(study.x.shape[1]))
    leverage = (study.grams[:, :-1, :-1] * inverse).sum(axis=(1, 2))
    unusual = study.trusted & (leverage > np.quantile(leverage, 1 - _RAREST))
    return unusual | (np.bincount(study.day, extreme) > 0)


def _month_of_year(days: Ints) -> Ints:
    return days.astype("datetime64[D]").astype("datetime64[M]").astype(int) % 12


def _last_of_their_season(days: Ints, trusted: Mask, low: Mask) -> Mask:
    """The sound days of any month of the year that would lose over half of them."""
    month = _month_of_year(days)
    return trusted & (2 * np.bincount(month, trusted & low) > np.bincount(month, trusted))[month]


def _proved(
    rules: Retention,
    samples: Samples,
    study: Study,
    dropped: Mask,
    low: Mask,
    idle: list[Input],
    seed: int,
) -> tuple[Mask, list[Input], float | None]:
    """The prunes that the real model bears out, on days that no game scored against."""
    held_out = study.fold == HELD_OUT
    proof = samples.take((held_out & study.trusted & ~dropped)[study.day])
    if not len(proof) or not (low.any() or idle):
        return np.zeros_like(low), [], None
    # Neighbouring intervals say nearly the same, so a sample of them is as good a judge.
    judged = np.random.default_rng(seed).random(len(samples)) < _JUDGED_ROWS / len(samples)

    def loss(days_out: Mask, inputs_out: list[Input]) -> Floats:
        past = samples.take(judged & ~(held_out | dropped | days_out)[study.day])
        gone = {name for one in inputs_out for name in one.features}
        past = past.with_features([name for name in past.names if name not in gone])
        losses = pinball(proof.target, fit_and_predict(rules.judge, past, proof, seed), LEVELS)
        return np.bincount(np.unique(proof.day, return_inverse=True)[1], losses).astype(float)

    pruned, unused = np.zeros_like(low), list[Input]()
    before = after = loss(pruned, unused)
    # The proof days are screened, which flatters the removal of any day of weak output. So days
    # that pass the screen themselves must show a clear gain, where for the rest a tie will do.
    for days_out, allowed in ((low & ~study.trusted, _EQUAL), (low, -_CLEAR_GAIN)):
        if (days_out != pruned).any():
            found = loss(days_out, unused)
            if found.sum() <= (1 + allowed) * after.sum():
                pruned, after = days_out, found
    if idle:
        # Other columns give a model other random choices, so here a tie is one standard error.
        found = loss(pruned, idle)
        if (found - after).mean() <= (found - after).std() / np.sqrt(len(found)):
            unused, after = idle, found
    changed = before.any() and (pruned.any() or unused)
    return pruned, unused, round(float(1 - after.sum() / before.sum()), 6) if changed else None


def _surplus(days: Ints, values: Floats, kept: Mask, spared: Mask, most: int) -> Mask:
    """The days past `most`, each taken from the fullest month of the year, so every season stays.

    The oldest year of that month goes first, and within it the lowest value.
    """
    month, surplus = _month_of_year(days), np.zeros(len(days), bool)
    order = np.lexsort((values, days.astype("datetime64[D]").astype("datetime64[Y]")))
    queues = [[d for d in order if month[d] == m and kept[d] and not spared[d]] for m in range(12)]
    for _ in range(kept.sum() - most):
        if fullest := max(queues, key=len):
            surplus[fullest.pop(0)] = True
    return surplus
