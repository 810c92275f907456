"""A series' level over time, and its readings as they would have been at one level."""

from dataclasses import replace

import numpy as np
from pydantic import BaseModel, Field

from winnow.forecaster.guard.capped import Capped
from winnow.forecaster.guard.drifting import Drifting
from winnow.forecaster.guard.reference import Reference, is_within_a_day
from winnow.kinds.registry import kind_of
from winnow.schemas.durations import DAY, HOUR, YEAR
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.timeline.history import History
from winnow.timeline.track import Track

_TOO_FEW_RUNNING = 0.2
"""With no more of a farm than this, its output is too coarse to learn from."""
_FEWEST_DAYS, _FEWEST_FIGURES, _FIGURES_FITTED = 10, 24, 60
_SETTLING = 5
"""For this many periods after a change could first be seen, forecasts warn of it."""
_BRIEF = 3 * DAY
_LONG_HOLIDAY = 3


class Levels(BaseModel):
    """Output as a multiple of the level at which the models work, from each change on.

    That level is a farm's usual one. For a series without a capacity, it is its newest.
    """

    since: list[int] = []
    factors: list[float] = [1.0]
    """One more than `since`: the first holds before any change."""
    known_until: int = 0
    """The start of the last reading that could be held against the reference."""
    chances: list[tuple[float, float]] = []
    """Where a farm's level at that time is in doubt, each possible one and its chance."""

    def at(self, times: Ints | int) -> Floats:
        """The factor at each time."""
        return np.array(self.factors)[np.searchsorted(self.since, times, side="right")]

    def before(self) -> float:
        """The level that the newest took over from. For a farm, that is its usual one."""
        return 1.0 if self.chances or not self.since else self.factors[-2]

    def is_unsettled(self, history: History) -> bool:
        """Whether a farm is off its usual level, or another series has only just changed its."""
        if not self.since or self.factors[-1] != 1 or _is_capped(history):
            return self.factors[-1] != 1
        lasts = kind_of(history.series).quality.level_lasts
        return self.known_until - self.since[-1] < (lasts + _SETTLING) * period_seconds(history)

    def upsets(self, history: History, starts: Ints) -> Mask:
        """The periods in which a change caught forecasts out, or a farm was off its level."""
        period, since = period_seconds(history), np.array(self.since, np.int64)
        lasts = kind_of(history.series).quality.level_lasts
        after = starts[:, None] - since
        caught_out = ((after > -period) & (after < (lasts + 1) * period)).any(axis=1)
        return caught_out | ((self.at(starts) != 1) & _is_capped(history))

    def lasting(self) -> "Levels":
        """Without the brief spells that are over. Valuation judges those days one by one."""
        since, factors = list(self.since), list(self.factors)
        for n in range(len(since) - 1, 0, -1):
            if (
                n < len(since)
                and since[n] - since[n - 1] < _BRIEF
                and factors[n - 1] == factors[n + 1]
            ):
                del since[n - 1 : n + 1], factors[n : n + 2]
        return Levels(since=since, factors=factors, known_until=self.known_until)


class KnownLevel(BaseModel):
    """What a training learnt of a series' level."""

    reference: Reference
    test: Capped | Drifting = Field(discriminator="test")
    levels: Levels = Levels()


def learn_level(history: History) -> KnownLevel | None:
    """Fit the reference and find the changes in turn, since each needs the other.

    None for a series that is too young, or whose level is too near 0 to have multiples.
    """
    kind, a_day = kind_of(history.series), _readings_a_day(history)
    starts, output = telling_output(history, history.readings)
    shortest = max(2, kind.quality.level_lasts * (a_day if is_within_a_day(history) else 1))
    enough = max(
        5 * shortest, _FEWEST_DAYS * a_day if is_within_a_day(history) else _FEWEST_FIGURES
    )
    known, levels = None, Levels()
    for turn in range(3):
        factor = levels.at(starts)
        running = factor > _least_level(history)
        times, even = starts[running], output[running] / factor[running]
        if len(times) < enough:
            break
        recent = times >= min(times[-1] - YEAR, times[-_FIGURES_FITTED:][0])
        if even[recent].mean() <= abs(even[recent]).mean() / 2:
            break
        reference = Reference.fit(history, times[recent], even[recent])
        usual = reference.at(history, times)
        even, usual = even[np.isfinite(usual)], usual[np.isfinite(usual)]
        if len(even) < enough / 2:
            break
        test = (
            Capped.learn(even, usual, a_day, kind.quality.evidence_a_day)
            if _is_capped(history)
            else Drifting.learn(even, usual, shortest, tails=turn > 0)
        )
        known = KnownLevel(reference=reference, test=test)
        levels = known.levels = find_levels(history, known)
        if not levels.since and (turn or _is_capped(history)):
            break
    return known


def find_levels(history: History, known: KnownLevel | None) -> Levels:
    """The levels in a history. A farm opens at the one that the training found for that time."""
    if known is None:
        return Levels()
    starts, output = telling_output(history, history.delivered)
    usual = known.reference.at(history, starts)
    seen = np.isfinite(usual)
    starts, output, usual = starts[seen], output[seen], usual[seen]
    if not len(starts):  # Nothing says that a farm has come back.
        return known.levels if isinstance(known.test, Capped) else Levels()
    if isinstance(known.test, Drifting):
        rows, factors = known.test.levels(output, usual, _holidays_within(history, starts, 8) >= 2)
        since, chances = starts[rows].tolist(), dict[float, float]()
    else:
        earlier = [time for time in known.levels.since if time < starts[0]]
        opening = known.levels.factors[len(earlier)]
        rows, factors, chances = known.test.levels(output, usual, opening)
        since = starts[rows].tolist()
        if factors[0] != 1:
            since, factors = [earlier[-1], *since], [1.0, *factors]
    real = [n for n in range(len(since)) if factors[n + 1] != factors[n]]
    return Levels(
        since=[since[n] for n in real],
        factors=[factors[0], *(factors[n + 1] for n in real)],
        known_until=int(starts[-1]),
        chances=list(chances.items()),
    )


def restated(history: History, levels: Levels) -> History:
    """With each reading at the models' level, and without those of a series that stood still."""
    if not levels.since:
        return history
    readings = history.readings
    factor = beyond_notices(history, readings.time, levels.at(readings.time))
    even = replace(readings, value=readings.value / np.where(factor > 0, factor, 1))
    return replace(history, readings=even.where(factor > _least_level(history)))


def beyond_notices(history: History, starts: Ints, factor: Floats) -> Floats:
    """Less of a fall, (..., n), where a notice already takes that much off a farm's capacity."""
    capacity = kind_of(history.series).measure.capacity(history, starts)
    if capacity is None:
        return factor
    installed, running = capacity
    left = np.minimum(factor * installed / np.maximum(running, 1e-9), 1)
    return np.where(factor < 1, left, factor)


def period_seconds(history: History) -> int:
    """A day, or for a slower series the time from one figure to the next."""
    return DAY if is_within_a_day(history) else max(history.delivered.spacing, history.grid.step)


def _readings_a_day(history: History) -> int:
    """Without those that are surely 0, such as a solar plant's by night."""
    times = history.readings.time.max(initial=0) - np.arange(0, 60 * DAY, 5 * HOUR)
    stopped = kind_of(history.series).shutdowns.certain(history, times).mean()
    return round(DAY // history.grid.step * max(1 - stopped, 0.25))


def _is_capped(history: History) -> bool:
    return history.series.capacity_mw is not None


def _least_level(history: History) -> float:
    return _TOO_FEW_RUNNING if _is_capped(history) else 0


def telling_output(history: History, readings: Track) -> tuple[Ints, Floats]:
    """The readings that say something of the level; a farm's as a share of its capacity."""
    kind, readings = kind_of(history.series), readings.final()
    starts, output = readings.time, readings.value
    telling = ~kind.shutdowns.possible(history, starts)
    if (capacity := kind.measure.capacity(history, starts)) is not None:
        output = output / np.maximum(capacity[1], 1e-9)
    elif is_within_a_day(history):
        # The models know the holidays, and the slow days around a long one. The reference does not.
        days = history.grid.day(starts)
        telling &= ~history.calendar.is_holiday(days) & ~history.calendar.is_make_up_workday(days)
        telling &= _holidays_within(history, starts, 5) < _LONG_HOLIDAY
    return starts[telling], output[telling]


def _holidays_within(history: History, starts: Ints, days: int) -> Ints:
    """How many lie no further than this from each start. None, for a series of slower figures."""
    distinct, day = np.unique(history.grid.day(starts), return_inverse=True)
    near = history.calendar.is_holiday(distinct + np.arange(-days, days + 1)[:, None])
    return near.sum(axis=0)[day] * is_within_a_day(history)
