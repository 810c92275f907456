"""Keep spoiled days out of the features too. A day that is cut misleads the forecast after it."""

from dataclasses import replace

import numpy as np
from pydantic import BaseModel

from winnow.forecaster.guard.day_signs import LIMITS, DaySigns, day_table
from winnow.forecaster.guard.levels import KnownLevel, restated, telling_output
from winnow.schemas.durations import DAY
from winnow.timeline.arrays import Floats, Ints, is_among
from winnow.timeline.history import History

_LATELY_DAYS, _FEWEST_LATELY = 60, 4
_LEARNT_FROM_DAYS = 365
_FALSE_ALARM = 3
"""A sound day that looks spoiled is a surprise, which is just what a forecast should read."""
_LONGEST_RUN = 3
"""More days than this in a row may be how the series now is, so a forecast still reads them."""


class Spoiled(BaseModel):
    """What a training knew of a series' spoiled days."""

    days: list[int] = []
    """The recent ones that were pruned."""
    signs: DaySigns | None = None
    """How to know another before it is valued. Only where they keep coming, and one by one."""
    usual_count: float = 0
    """How many figures the signs have of a whole day."""

    def days_in(self, history: History, level: KnownLevel | None) -> Ints:
        """The days of a forecast's history that it should not read."""
        found = np.array(self.days, np.int64)
        if self.signs and level:
            days, actual, expected = _tables(restated(history, level.levels.lasting()), level)
            is_spoiled = (self.signs.scores(actual, expected) > self.signs.limits).any(axis=1)
            is_spoiled &= 2 * np.isfinite(actual).sum(axis=1) > self.usual_count
            is_spoiled &= ~history.calendar.is_holiday(days)
            found = np.union1d(found, days[is_spoiled & (days > max(self.days))])
        run = np.unique(found - np.arange(len(found)), return_inverse=True)[1]
        return found[np.bincount(run)[run] <= _LONGEST_RUN]


def learn_spoiled(history: History, level: KnownLevel | None, pruned: Ints) -> Spoiled:
    """Without a `level`, whose reference says what to expect, it only lists them."""
    today = int(history.grid.day(history.as_of))
    lately = pruned[(pruned >= today - _LATELY_DAYS) & (pruned < today)]
    if level is None or len(lately) < _FEWEST_LATELY or is_among(pruned + 1, pruned).mean() > 0.5:
        return Spoiled(days=lately.tolist())
    days, actual, expected = _tables(history, level)
    kept = days >= today - _LEARNT_FROM_DAYS
    actual, expected, is_pruned = actual[kept], expected[kept], is_among(days[kept], pruned)
    if is_pruned.all():
        return Spoiled(days=lately.tolist())
    signs = DaySigns.learn(actual, expected, ~is_pruned)
    # Each sign's limit is the one that agrees best with the pruning.
    passes = signs.scores(actual, expected).T[..., None] > LIMITS
    agreement = (passes * np.where(is_pruned, 1, -_FALSE_ALARM)[:, None]).sum(axis=1)
    signs.limits = LIMITS[::-1][agreement[:, ::-1].argmax(axis=1)].tolist()
    count = np.median(np.isfinite(actual).sum(axis=1))
    return Spoiled(days=lately.tolist(), signs=signs, usual_count=count)


def without_days(history: History, days: Ints) -> History:
    """As if those days had no readings."""
    if not len(days):
        return history
    readings, delivered = (
        track.where(~is_among(history.grid.day(track.time), days))
        for track in (history.readings, history.delivered)
    )
    return replace(history, readings=readings, delivered=delivered)


def _tables(history: History, level: KnownLevel) -> tuple[Ints, Floats, Floats]:
    """The days, their readings, and what the reference expected."""
    grid, (starts, output) = history.grid, telling_output(history, history.readings)
    usual = level.reference.at(history, starts)
    known = np.isfinite(usual)
    places = grid.day(starts[known]), grid.slot(starts[known]), DAY // grid.step
    return np.unique(places[0]), day_table(output[known], *places), day_table(usual[known], *places)
