"""Which days are fit to validate on. Values that are scored against spoiled days are worthless."""

from typing import NamedTuple

import numpy as np

from winnow.forecaster.guard.day_signs import CAUSES, DaySigns, day_table
from winnow.models.ridge import solve_ridge
from winnow.timeline.arrays import Floats, Ints, Mask, mean_known

_ROUNDS, _STRICT_ROUNDS = 5, 2
_TRUSTED_AT_FIRST = 0.65
"""Spoiled days move what passes for usual, so the first rounds trust only this share."""
_LEAST_TRUSTED = 0.5
_PLAIN_SCORES = (np.inf, 2.6, 3.0, 4.5)
"""Signs that the weather hardly ever gives. It does give any ratio, on a weak day."""
_PLAINLY_CUT, _PLAINLY_SWOLLEN = 0.65, 2.0
_STRONG_LEVEL, _NEARLY = 2 / 3, 0.85
"""A strong day is expected to be among the best third, or nearly as good."""
_SHIFTED, _OFTEN_SHIFTED = 2.0, 0.085
"""A wrong clock is seldom plain. It shows as more days over this score than chance would give."""
_FREQUENT = 0.06
"""Sound data has about half this share of plain faults, and fewer do a forest no harm."""


class Screen(NamedTuple):
    """What a regression on the sound days expects of each row, and how each day departs from it."""

    expected: Floats
    scores: Floats
    """Each day's signs in standard deviations, (days, len(CAUSES))."""
    limits: Floats
    unsuspected: Mask
    """The days with no sign past its limit. On sound data, a quarter fail by chance."""
    plain: Mask
    """The days that are wrong beyond what a wrong weather forecast would explain."""
    strong: Mask
    """The days of which so much is expected that any fault would show."""
    plain_share: float
    """The share of such days, allowing for the weak ones on which a wrong size is not plain."""

    @classmethod
    def of(cls, x: Floats, y: Floats, day: Ints, slot: Ints) -> "Screen":
        """`day` counts from 0, `slot` is a row's place in its day, and `x` has a constant."""
        trusted, slots = np.ones(day.max() + 1, bool), slot.max() + 1
        actual, rows = day_table(y, day, slot, slots), np.bincount(day)
        can_tell = 2 * rows > np.median(rows)  # A few readings fit some other clock by chance.
        for turn in range(_ROUNDS):
            past, truth = x[trusted[day]], y[trusted[day]]
            # A few days in another unit would carry a least-squares fit away with them.
            truth = truth if turn else truth.clip(*_fences(y))
            fitted = x @ solve_ridge(past.T @ past, past.T @ truth, penalty=1)
            expected = day_table(fitted := fitted.clip(truth.min(), truth.max()), day, slot, slots)
            signs = DaySigns.learn(actual[can_tell], expected[can_tell], trusted[can_tell])
            scores = signs.scores(actual, expected) * can_tell[:, None]
            worst = (scores / signs.limits).max(axis=1)
            strict, least = np.quantile(worst[can_tell], [_TRUSTED_AT_FIRST, _LEAST_TRUSTED])
            trusted = worst <= (strict if turn < _STRICT_ROUNDS else max(1, least))
        misshapen = (scores > _PLAIN_SCORES).sum(axis=1) > 0
        strong, off_size = (days & can_tell for days in _off_size(actual, expected))
        share = misshapen[can_tell].mean() + (off_size & ~misshapen).sum() / max(strong.sum(), 1)
        plain = misshapen | off_size
        return cls(fitted, scores, np.array(signs.limits), trusted, plain, strong, share)

    @property
    def faults_are_frequent(self) -> bool:
        """Whether something keeps going wrong at this site."""
        shifted = self.scores[:, CAUSES.index("clock_shifted")] > _SHIFTED
        return bool(self.plain_share >= _FREQUENT or shifted.mean() >= _OFTEN_SHIFTED)

    @property
    def trusted(self) -> Mask:
        """The days to validate on. Without its hard days, a sound site would seem too easy."""
        return self.unsuspected if self.faults_are_frequent else ~self.plain

    def causes(self) -> list[str]:
        """What is most likely wrong with each day, if anything is."""
        named = (self.scores * (self.scores > self.limits))[:, :-1]
        return [CAUSES[n] for n in np.where(named.any(axis=1), named.argmax(axis=1), -1)]


def slots_of(day: Ints) -> Ints:
    """Each row's place among its day's rows, for rows that come with no time."""
    order, slot = np.argsort(day, kind="stable"), np.empty(len(day), np.int64)
    slot[order] = np.arange(len(day)) - np.searchsorted(day[order], day[order])
    return slot


def _off_size(actual: Floats, expected: Floats) -> tuple[Mask, Mask]:
    """The strong days, and those of them whose mean and peak are both far from the expected."""
    found, wanted = (np.array([mean_known(t), np.fmax.reduce(t, 1)]) for t in (actual, expected))
    strong = wanted[0] > _NEARLY * max(np.quantile(wanted[0], _STRONG_LEVEL), 0)
    cut, swollen = found < _PLAINLY_CUT * wanted, found > _PLAINLY_SWOLLEN * wanted
    return strong, strong & (cut.all(axis=0) | swollen.all(axis=0))


def _fences(y: Floats) -> tuple[float, float]:
    low, high = np.quantile(y, [0.25, 0.75])
    reach = 3 * (high - low) or np.inf
    return low - reach, high + reach
