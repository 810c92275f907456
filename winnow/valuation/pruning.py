"""Propose a prune, and have a real model prove it.

Sound data also has days that look wrong, because their weather forecast was. More such days will
come, so a model that never sees them is too sure of itself. Validation days have passed the screen,
and cannot show that harm. So a low value alone prunes nothing: it takes faults that are plain.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from winnow.kinds.parts.retention import Input
from winnow.models.losses import pinball
from winnow.models.model import LEVELS, Model
from winnow.models.samples import Samples
from winnow.models.trained import fit_and_predict
from winnow.timeline.arrays import Floats, Mask
from winnow.valuation.screen import Screen
from winnow.valuation.study import FOLDS, HELD_OUT, Study

_COMMON, _STILL_COMMON = 0.1, 0.07
"""The share of plain faults from which a site has a fault that recurs."""
_BY_CHANCE = 0.3
"""Of the suspects at such a site, about this share is sound. The mildest are spared."""
_BEYOND_CHANCE = 4
"""A score that is never mild, however much worse the other suspects are."""
_LASTING = 3
"""By how many the suspects must outnumber the other strong days, for a change to be lasting."""
_CLEAR_GAIN = 0.02
_JUDGED_ROWS = 6000


class Proposal(NamedTuple):
    """The days to prune, and the share of the loss which that must save."""

    days: Mask
    least_gain: float | None
    """None where it need only do no harm beyond chance."""


def proposal(study: Study, values: Floats, spared: Mask, is_pruning: bool) -> Proposal:
    """Where faults are common, most suspects. Elsewhere only plain faults, if they matter."""
    screen = study.screen
    suspects = ~study.trusted & (values < 0) & ~spared & ~_new_normal(screen)
    if suspects.any() and screen.plain_share >= (_STILL_COMMON if is_pruning else _COMMON):
        worst = screen.scores.max(axis=1)
        mild = worst <= min(np.quantile(worst[suspects], _BY_CHANCE), _BEYOND_CHANCE)
        likely = screen.plain | ~mild
        return Proposal(suspects & likely, None if is_pruning else 0.0)
    plain = suspects & screen.plain
    matter = screen.faults_are_frequent or _ridge_gain(study, plain) >= _CLEAR_GAIN
    return Proposal(plain & matter, _CLEAR_GAIN)


def _new_normal(screen: Screen) -> Mask:
    """The newest days, if most of their strong ones are suspect, as under a lasting export limit.

    Tomorrow is likely to be the same, so the models must learn from them while that goes on.
    """
    votes = screen.strong * np.where(screen.unsuspected & ~screen.plain, -1, 1)
    lead, since = 0, 0
    for day, vote in enumerate(votes.tolist()):
        # The lead is capped, so that a few sound days end even a long run.
        lead = min(lead + vote, 2 * _LASTING)
        if lead < 0 or (vote and not lead):
            lead, since = 0, day + 1
    return (np.arange(len(votes)) >= since) & (lead >= _LASTING)


def _ridge_gain(study: Study, out: Mask) -> float:
    """A few wild days can ruin a regression, where a forest's values hardly show them."""
    before = after = 0.0
    for fold in range(FOLDS):
        game = study.ridge_game(fold, prior_days=0)
        before += game.whole
        after += game.utility(np.flatnonzero(~out[study.fold != fold]))
    return 1 - after / before if before else 0


@dataclass(frozen=True)
class Judge:
    """Trains a real model, and scores it on trusted days that no game was scored on."""

    model: type[Model]
    samples: Samples
    study: Study
    dropped: Mask
    """The days that the user has taken out."""
    seed: int

    @cached_property
    def proof(self) -> Samples:
        """The rows that it scores."""
        days = (self.study.fold == HELD_OUT) & self.study.trusted & ~self.dropped
        return self.samples.take(days[self.study.day])

    def losses(self, days_out: Mask, inputs_out: list[Input]) -> Floats:
        """That of each day of the proof, for a model that does without those days and inputs."""
        samples, proof = self.samples, self.proof
        unread = (self.study.fold == HELD_OUT) | self.dropped | days_out
        # Neighbouring intervals say nearly the same, so a sample of them is as good a judge.
        judged = np.random.default_rng(self.seed).random(len(samples)) < _JUDGED_ROWS / len(samples)
        past = samples.take(judged & ~unread[self.study.day])
        gone = {name for one in inputs_out for name in one.features}
        past = past.with_features([name for name in past.names if name not in gone])
        losses = pinball(proof.target, fit_and_predict(self.model, past, proof, self.seed), LEVELS)
        return np.bincount(np.unique(proof.day, return_inverse=True)[1], losses).astype(float)


def proved(
    judge: Judge, proposed: Proposal, idle: list[Input]
) -> tuple[Mask, list[Input], float | None]:
    """The days and the inputs whose removal the judge bears out, and the share that it saves."""
    pruned, unused = np.zeros_like(proposed.days), list[Input]()
    if not len(judge.proof) or not (proposed.days.any() or idle):
        return pruned, unused, None
    before = after = judge.losses(pruned, unused)
    if proposed.days.any():
        found = judge.losses(proposed.days, unused)
        if _is_better(found, after, proposed.least_gain):
            pruned, after = proposed.days, found
    if idle and _is_better(found := judge.losses(pruned, idle), after, None):
        unused, after = idle, found
    changed = before.any() and (pruned.any() or unused)
    return pruned, unused, round(float(1 - after.sum() / before.sum()), 6) if changed else None


def _is_better(new: Floats, old: Floats, least_gain: float | None) -> bool:
    """Other rows or columns give a model other random choices, so a tie is one standard error."""
    if least_gain is None:
        return bool((new - old).mean() <= (new - old).std() / np.sqrt(len(new)))
    return bool(new.sum() <= (1 - least_gain) * old.sum())
