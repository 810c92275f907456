"""Find the new levels of a farm, whose usual level is fixed by its capacity.

A farm's output varies too much about its reference for means to tell in time. But half a farm never
passes half its capacity, so each level is tried against the whole distribution of its output.
"""

from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import BaseModel
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from winnow.kinds.parts.quality import Quality
from winnow.timeline.arrays import Floats, Ints, Mask, lagged

_LEVELS = np.array([1, 0, *np.arange(1, 16) / 20, 1.4, 2, 3])
"""The usual one first. Those above it are for a farm that has mostly run with turbines down."""
_USUAL, _STANDSTILL = 0, 1
_CLASSES = 12
_EDGES = np.array([0, 0.005, *np.arange(1, 21) / 20])
"""Of the cells in which output is counted. The first is for none at all."""
_CELLS = len(_EDGES) - 1
_RAREST, _OVER_THE_TOP = 1e-3, 1e-6
"""The least chance of an output, and that of one which a level cannot reach."""
_TO_CHANGE, _TO_STOP, _TO_RETURN = 5, 4, 2
"""The evidence that each takes, as the logarithm of a likelihood ratio."""
_COSTS = np.r_[_TO_RETURN, _TO_STOP, np.full(len(_LEVELS) - 2, _TO_CHANGE)]
_WORTH_MIXING = 0.15
_HOURS_AT_ONCE = 128


class Capped(BaseModel):
    """How a farm's share of its capacity is spread about its reference."""

    test: Literal["capped"] = "capped"
    readings_a_day: int
    below: list[list[float]]
    """For each class of the reference, the share of readings below each cell's upper edge."""
    readings_as_one: float
    """Errors last for hours, so this many readings are worth one that is independent."""
    each_day_away: float = Quality.evidence_a_day
    """The evidence that each day at another level than the usual one takes."""

    @classmethod
    def learn(
        cls, output: Floats, reference: Floats, readings_a_day: int, each_day_away: float
    ) -> "Capped":
        """From shares of capacity at the usual level."""
        own, cell = _classes(reference), _cells(output)
        counts = np.bincount(own * _CELLS + cell, minlength=_CLASSES * _CELLS) / readings_a_day
        days = len(output) / readings_a_day
        blur = 0.5 + 5 / np.sqrt(days)
        counts = gaussian_filter1d(counts.reshape(_CLASSES, _CELLS), blur / 2, axis=0)
        counts[:, 1:] = gaussian_filter1d(counts[:, 1:], blur)
        counts += 0.002
        below = (counts / counts.sum(axis=1, keepdims=True)).cumsum(axis=1)
        rank = (below[own, cell] + np.where(cell > 0, below[own, cell - 1], 0)) / 2
        rank, span = rank - rank.mean(), 2 * readings_a_day
        sums = np.convolve(rank, np.ones(span), "valid")
        as_one = np.mean(sums**2) / (span * rank.var() + 1e-12) * (1 + 10 / days)
        return cls(
            readings_a_day=readings_a_day,
            each_day_away=each_day_away,
            below=below.round(5).tolist(),
            readings_as_one=float(np.clip(as_one, readings_a_day / 6, readings_a_day / 2)),
        )

    def levels(
        self, output: Floats, reference: Floats, opening: float
    ) -> tuple[list[int], list[float], dict[float, float]]:
        """The rows at which a level begins, the levels from `opening` on, and their chances now.

        The chances are left out where the usual level is all but certain.
        """
        fits = self._fits[_classes(reference), _cells(output)]
        hours = np.arange(0, len(fits), max(1, self.readings_a_day // 24))
        fits, first = np.add.reduceat(fits, hours), int(abs(_LEVELS - opening).argmin())
        path, scores = _likeliest_path(fits, first)
        turns = np.flatnonzero(path != lagged(path, first))
        chances = softmax(scores)
        doubted = (chances > 0.01) & (path[-1] != _USUAL or 1 - chances[_USUAL] >= _WORTH_MIXING)
        return (
            hours[turns].tolist(),
            [opening, *_LEVELS[path[turns]].tolist()],
            dict(zip(_LEVELS[doubted].tolist(), chances[doubted].tolist(), strict=True)),
        )

    @cached_property
    def _fits(self) -> Floats:
        """The evidence of one reading for each level, (classes, cells, levels)."""
        at_usual = _EDGES[:, None] / np.maximum(_LEVELS, 1e-9)
        below = np.array([np.interp(at_usual, _EDGES, [0, *shares]) for shares in self.below])
        below[:, -1] = 1
        least = np.where(_EDGES[:-1, None] <= _LEVELS, _RAREST, _OVER_THE_TOP)
        fits = np.log(np.diff(below, axis=1).clip(0) + least) / self.readings_as_one
        fits[..., _USUAL] += self.each_day_away / self.readings_a_day
        return fits


def _classes(reference: Floats) -> Ints:
    return (reference * _CLASSES).astype(np.int64).clip(0, _CLASSES - 1)


def _cells(output: Floats) -> Ints:
    return _EDGES[1:-1].searchsorted(output)


def _likeliest_path(fits: Floats, first: int) -> tuple[Ints, Floats]:
    """Each hour's level by Viterbi's algorithm, and the score of the best path into each level.

    `fits` is each hour's evidence for each level, (hours, levels).
    """
    gains = (fits - fits[:, _USUAL, None]).cumsum(axis=0)
    leads = gains - np.minimum(np.minimum.accumulate(gains), 0) - _COSTS
    if first == _USUAL and leads.max() < 0:  # No other level ever led, as on most days.
        return np.full(len(fits), _USUAL), np.r_[0, leads[-1, 1:]]
    best = np.where(np.arange(len(_LEVELS)) == first, 0, -np.inf)
    leaders, switched = np.empty(len(fits), np.int64), np.empty(fits.shape, bool)
    hour = 0
    while hour < len(fits):
        leader = int(best.argmax())
        switches, best = _while_it_leads(fits[hour : hour + _HOURS_AT_ONCE], best, leader)
        end = hour + len(switches)
        leaders[hour:end], switched[hour:end] = leader, switches
        hour = end
    path, level = np.empty(len(fits), np.int64), best.argmax()
    while hour:
        began = switched[:hour, level].nonzero()[0].max(initial=0)
        path[began:hour] = level
        hour, level = began, leaders[began]
    return path, best


def _while_it_leads(fits: Floats, best: Floats, leader: int) -> tuple[Mask, Floats]:
    """Viterbi's steps from the scores `best`, up to the hour after which another level leads.

    Gives whether each level's best path leaves the leader in each of those hours, (hours, levels),
    and the scores after them. Less its own evidence so far, a level's score is a running maximum.
    """
    evidence = fits.cumsum(axis=0)
    before = evidence - fits
    switch = best[leader] + before[:, leader, None] - _COSTS - before
    kept = np.maximum.accumulate(np.concatenate([best[None], switch]))
    scores = kept[1:] + evidence
    last = (scores.argmax(axis=1) != leader).nonzero()[0].min(initial=len(fits) - 1)
    return switch[: last + 1] > kept[: last + 1], scores[last]
