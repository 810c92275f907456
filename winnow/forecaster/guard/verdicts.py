"""Which pieces of one input are implausible.

The world gets to its extremes by steps of the usual kind, and a broken feed gets there at once. So
a piece is condemned where it is both out of place and broken off from what came before. The fault
is then taken to go on for as long as that explains the next piece better than its end would.
"""

from dataclasses import fields, replace
from enum import IntEnum

import numpy as np
from pydantic import BaseModel
from scipy.ndimage import binary_closing

from winnow.forecaster.guard.habits import FEWEST_PIECES, Habits, Oddness
from winnow.forecaster.guard.pieces import Pieces
from winnow.timeline.arrays import Ints, Mask, lagged

_BROKEN_AND_OUT_OF_PLACE = 4.5
"""What condemns a piece: the square of the first oddness, times the second."""
_ABSURD = 7.0
_LASTING = 3
_MISSHAPEN, _RESCALED = 2.5, 2.0
_SLOW_ODDNESS, _SLOW_RATIO, _SLOW_ABSURD_RATIO = 3.0, 2.5, 50
"""One value alone says little, so it must be far out, and this many times the one before."""
_LOG_ODDS_OF_GOING_ON = 1.0
_LEAST_SCALE = np.log(1.6)
_JOINS = ("seam", "at_seam", "shift")
"""What is measured between a piece and the one before it."""


class Verdict(IntEnum):
    """What is wrong with a piece."""

    SOUND = 0
    OUT_OF_PLACE = 1
    FROZEN = 2
    MISSHAPEN = 3
    DISAGREES = 4
    IMPOSSIBLE = 5


class Fault(BaseModel):
    """An input that has left its place, and not yet come back."""

    since: int
    pieces: int = 1
    level: float
    scale: float
    """The logarithm of how many times its usual movement it has."""
    level_before: float


def judge(pieces: Pieces, habits: Habits, fault: Fault | None = None) -> tuple[Ints, Fault | None]:
    """Each piece's Verdict, and the fault that is still going on after the last.

    `fault` is one that began before the first piece.
    """
    odd, moves = habits.oddness(pieces), pieces.log_rough - habits.rough.centre
    verdicts = np.zeros(len(moves), np.int64)
    verdicts[odd.misshapen >= _MISSHAPEN] = Verdict.MISSHAPEN
    verdicts[odd.frozen] = Verdict.FROZEN
    absurd, begins = _absurd(pieces, habits, odd), _begins(pieces, habits, odd)
    # The step out of a frozen piece is no sign against the next one.
    begins &= lagged(verdicts == 0, True)
    suspects, at = np.flatnonzero((absurd | begins) & ~odd.frozen), 0
    while at < len(verdicts):
        if fault is None:
            if not len(suspects := suspects[suspects >= at]):
                break
            at = int(suspects[0])
            before = pieces.level[at - 1] if at else habits.high.centre
            fault = Fault(
                since=pieces.start[at],
                level=pieces.level[at],
                scale=np.nan_to_num(moves[at]),
                level_before=before,
            )
            verdicts[at] = Verdict.OUT_OF_PLACE
        elif absurd[at] or _goes_on(pieces, habits, odd, fault, at, moves[at]):
            weight = 1 / min(fault.pieces + 1, 5)
            level = fault.level + weight * (pieces.level[at] - fault.level)
            scale = fault.scale + weight * np.nan_to_num(moves[at] - fault.scale)
            news = {"pieces": fault.pieces + 1, "level": float(level), "scale": float(scale)}
            fault = fault.model_copy(update=news)
            if absurd[at] or _stands_out(fault, habits):
                verdicts[at] = Verdict.OUT_OF_PLACE
            else:
                fault = None
        else:
            fault = None
        at += 1
    return verdicts, fault


def judge_by_itself(pieces: Pieces) -> tuple[Ints, Habits | None, Fault | None]:
    """Learn an input's habits from a history that may hold faults, and find those faults."""
    count = len(pieces.level)
    if count < FEWEST_PIECES:
        return np.zeros(count, np.int64), None, None
    best = _judge_from(pieces, np.ones(count, bool))
    # A fault that lasts would pass for a habit, but not in a part of the history that it missed.
    for quarter in range(4) if count >= 4 * FEWEST_PIECES else ():
        rival = _judge_from(pieces, np.arange(count) * 4 // count == quarter)
        if np.count_nonzero(best[0]) + _LASTING <= np.count_nonzero(rival[0]) < count / 2:
            best = rival
    return best


def _judge_from(pieces: Pieces, sound: Mask) -> tuple[Ints, Habits, Fault | None]:
    """Learn habits from these pieces, and then again from all that those find sound."""
    for _ in range(4):
        habits = Habits.of(pieces, sound)
        verdicts, fault = judge(pieces, habits)
        # A fault that the history opens with has no beginning to be found by, but it has an end.
        backwards, opening = judge(_reversed(pieces), habits)
        if opening is not None:
            verdicts[: opening.pieces] = backwards[::-1][: opening.pieces]
        # A calm day or two within a fault may have passed.
        before, sound = sound, (verdicts == 0) & ~binary_closing(verdicts > 0, np.ones(_LASTING))
        if (sound == before).all() or not sound.any():
            break
    return verdicts, habits, fault


def _absurd(pieces: Pieces, habits: Habits, odd: Oddness) -> Mask:
    """Too far out to be real, however it got there."""
    if pieces.slow:
        return odd.faint | (abs(pieces.level) >= _SLOW_ABSURD_RATIO * _largest(habits))
    far_out = (odd.beyond >= _ABSURD) | (odd.restless >= _ABSURD / 2)
    return odd.faint | far_out | (odd.rescaled >= _RESCALED)


def _begins(pieces: Pieces, habits: Habits, odd: Oddness) -> Mask:
    if pieces.slow:
        size, size_before = abs(pieces.level), abs(lagged(pieces.level))
        leaps = size >= _SLOW_RATIO * np.maximum(size_before, _largest(habits))
        leaps |= size <= size_before / _SLOW_RATIO
        return (odd.beyond >= _SLOW_ODDNESS) & (odd.broken >= _SLOW_ODDNESS) & leaps
    strange = np.fmax(odd.beyond, odd.restless)
    out_of_place = np.fmax(strange, odd.shifted)
    # A step back to the usual is the end of a fault.
    homeward = strange <= lagged(strange) / 2
    product = odd.broken.clip(0.4, 3) ** 2 * out_of_place
    return (product >= _BROKEN_AND_OUT_OF_PLACE) & (out_of_place >= 0.8) & ~homeward


def _largest(habits: Habits) -> float:
    """The size that an input seldom passes; NaN for one that has always been 0."""
    return max(usual.centre + usual.width for usual in (habits.high, habits.low)) or np.nan


def _goes_on(
    pieces: Pieces, habits: Habits, odd: Oddness, fault: Fault, at: int, moves: float
) -> bool:
    """Whether a piece is likelier as more of the fault than as the sound input."""
    if pieces.slow or not habits.shift.width:
        # In another unit it would move as it always has, in proportion. A real spike is wilder.
        usual_step = habits.shift.width * max(abs(fault.level) / (habits.size or np.inf), 1)
        is_wild = abs(pieces.level[at] - fault.level) > _SLOW_ODDNESS * (usual_step or np.inf)
        return bool(odd.beyond[at] >= _SLOW_ODDNESS and not is_wild)
    level, size = pieces.level[at], np.exp(fault.scale)
    # An edge lies about three typical deviations out.
    day, seam, spread = habits.shift.width / 3, habits.seam.width / 4, habits.high.width / 2
    near_before = _density(level - fault.level_before, day)
    odds = _density(level - fault.level, size * day) / max(
        near_before, _density(level - habits.high.centre, max(spread, day))
    )
    if np.isfinite(moves) and habits.rough.width:
        width = habits.rough.width / 2
        odds *= _density(moves - fault.scale, width) / _density(moves, width)
    if np.isfinite(step := pieces.seam[at]) and seam:
        # A sound piece may join on too, where the fault was never one.
        odds *= _density(step, size * seam) / (0.15 * _density(step, seam) + _density(day, day))
    return bool(np.log(odds + 1e-300) + _LOG_ODDS_OF_GOING_ON > 0)


def _stands_out(fault: Fault, habits: Habits) -> bool:
    """Whether its pieces together are still unlike sound ones. If not, it was a false alarm."""
    level = np.array(fault.level)
    beyond = np.fmax(habits.high.oddness(level), habits.low.oddness(-level))
    return bool(beyond >= 1 or abs(fault.scale) >= _LEAST_SCALE)


def _density(away: float, spread: float) -> float:
    """Of a long-tailed deviation, less a constant factor."""
    return float((1 + (away / spread) ** 2 / 4) ** -2.5 / spread) + 1e-300


def _reversed(pieces: Pieces) -> Pieces:
    arrays = {f.name: getattr(pieces, f.name)[::-1] for f in fields(pieces) if f.name != "slow"}
    joins = {name: np.roll(arrays[name], 1) for name in _JOINS}
    return replace(pieces, **arrays | joins)
