"""Value the days and inputs, and decide which of them to train on."""

from dataclasses import dataclass, replace

import numpy as np

from winnow.forecaster.state.retained import Policy
from winnow.kinds.parts.retention import Retention
from winnow.models.losses import Tariff
from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.valuation.forest_game import forest_game
from winnow.valuation.inputs import Worth, study_of_inputs, value_inputs
from winnow.valuation.leaves import grower_of
from winnow.valuation.pruning import Judge, proposal, proved
from winnow.valuation.shapley import Budget, shapley
from winnow.valuation.study import Study

MIN_DAYS = 60
SCHEDULED = Budget(permutations=32, precision=0)
_MOST_FOR_INPUTS = 512
_IDLE = 0.001
"""An input is idle if it is worth less than this share of all of them."""
_RAREST = 0.02
_LOW = 0.1
"""A value in this lowest share is low, even where the screen found nothing wrong."""


@dataclass(frozen=True)
class Review:
    """Values are the loss that is saved over a year of forecasts."""

    days: Ints
    values: Floats
    errors: Floats
    causes: list[str | None]
    """What seems to be wrong with each day of low value; None for the others."""
    reasons: list[str | None]
    """Why each day is left out; None for one that is kept."""
    rare: Mask
    inputs: list[Worth]
    sources: list[Worth]
    features: dict[str, tuple[str, ...]]
    """For each input, the real models' features that go when it is dropped."""
    dropped_inputs: set[str]
    saving: float | None
    """The share of the real model's loss that the prune saved on held-out days."""


def review(
    rules: Retention,
    samples: Samples,
    source: str,
    tariff: Tariff,
    policy: Policy,
    is_pruning: bool,
    seed: int,
    budget: Budget = SCHEDULED,
) -> Review:
    """`source` names the series' main one, and `is_pruning` says whether the last review did."""
    days, inputs = np.unique(samples.day), rules.inputs(samples, source)
    study, _ = study_of_inputs([one for one in inputs if one.core], samples, tariff)
    leaves = grower_of(rules.judge, samples)(study, seed)
    values, errors, _ = shapley(forest_game(study, leaves), budget, seed)
    rare = _rare_days(study, rules.extreme(samples))
    dropped, pinned = np.isin(days, list(policy.dropped)), np.isin(days, list(policy.pinned))

    fewer = replace(budget, permutations=min(budget.permutations // 4, _MOST_FOR_INPUTS))
    by_input, by_source = value_inputs(inputs, samples, tariff, fewer, seed)
    least = _IDLE * sum(worth.value for worth in by_input)
    idle = [
        one
        for one, worth in zip(inputs, by_input, strict=True)
        if worth.value < least and not one.core
    ]
    proposed = proposal(study, values, rare | pinned | dropped, is_pruning)
    low, idle, saving = proved(Judge(rules.judge, samples, study, dropped, seed), proposed, idle)

    surplus = _surplus(days, values, ~(low | dropped), rare | pinned, policy.max_days)
    reasons = np.select([dropped, low, surplus], ["dropped", "low_value", "max_days"], "")
    is_low = (values < 0) & (~study.trusted | (values <= np.quantile(values, _LOW)))
    causes = np.where(is_low, study.screen.causes(), "")
    return Review(
        days,
        values,
        errors,
        [cause or None for cause in causes.tolist()],
        [reason or None for reason in reasons.tolist()],
        rare,
        by_input,
        by_source,
        {one.name: one.features for one in inputs},
        {one.name for one in idle},
        saving,
    )


def _rare_days(study: Study, extreme: Mask) -> Mask:
    """Storms, which cannot be told from curtailment, and sound days unlike any other."""
    inverse = np.linalg.inv(study.grams.sum(axis=0)[:-1, :-1] + np.eye(study.x.shape[1]))
    leverage = (study.grams[:, :-1, :-1] * inverse).sum(axis=(1, 2))
    unusual = study.trusted & (leverage > np.quantile(leverage, 1 - _RAREST))
    return unusual | (np.bincount(study.day, extreme) > 0)


def _surplus(days: Ints, values: Floats, kept: Mask, spared: Mask, most: int) -> Mask:
    """The days past `most`, each taken from the fullest month of the year, so every season stays.

    The oldest year of that month goes first, and within it the lowest value.
    """
    dates, surplus = days.astype("datetime64[D]"), np.zeros(len(days), bool)
    month = dates.astype("datetime64[M]").astype(int) % 12
    order = np.lexsort((values, dates.astype("datetime64[Y]")))
    queues = [[d for d in order if month[d] == m and kept[d] and not spared[d]] for m in range(12)]
    for _ in range(kept.sum() - most):
        if fullest := max(queues, key=len):
            surplus[fullest.pop(0)] = True
    return surplus
