"""How one input usually behaves, and how far a piece of it is from that."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel
from scipy.special import ndtri

from winnow.forecaster.guard.pieces import Pieces
from winnow.timeline.arrays import Floats, Mask, first_known, is_among, lagged, mean_known, or_zero

FEWEST_PIECES = 5
_EDGE = 0.98
_OFTEN = 4
"""What an input has done this many times is within its habits, however strange."""
_STILL_HOURS, _WHOLE_DAY_HOURS = 8, 20
_FAINT, _NEARLY_AT_REST = 0.03, 0.1
_LEAST_BREAK = 0.12
"""A seam is within the edge up to this share of the way from the centre to the highest values."""
_DAYS_IN_A_ROW, _TWO_SEASONS, _SCALE_SPREAD = 3, 180, 0.45
_ROUGH_SPREAD = 0.6
"""The least width of the logarithm of roughness, which in real feeds varies by this much."""


class Usual(BaseModel):
    """The usual size of one measure. Its oddness is 0 at the centre, and 1 at the edge."""

    centre: float = 0
    width: float = 0
    """From the centre to the edge, which one piece in fifty passes. 0 where it cannot be told."""
    tail: float = 1
    """How much longer than a normal one its tail is. Past the edge, oddness grows that slowly."""

    @classmethod
    def of(cls, values: Floats, centre: float | None = None, least: float = 0) -> "Usual":
        """From one value for each piece, around their median unless a `centre` is given."""
        values = np.sort(values[np.isfinite(values)])
        if (count := len(values)) < FEWEST_PIECES:
            return cls()
        centre = float(values[count // 2]) if centre is None else centre
        rank = _rank_of_edge(count)
        # A short history has not seen its own edge yet.
        width = (values[-rank] - centre) * max(1, ndtri(_EDGE) / ndtri(1 - rank / (count + 1)))
        body = (values[int(0.8 * count)] - centre) * ndtri(_EDGE) / ndtri(0.8)
        tail = width / max(body, 0.1 * width, 1e-300)
        return cls(centre=centre, width=max(width, least, 0), tail=max(tail, 1))

    def oddness(self, values: Floats) -> Floats:
        """NaN where a value, or what is usual, is not known."""
        away = (values - self.centre) / (self.width or np.nan)
        return np.minimum(away, 1 + (away - 1) / self.tail)


class Oddness(NamedTuple):
    """Of each piece, (pieces,)."""

    beyond: Floats
    """Its level, against the input's range."""
    restless: Floats
    """Its movement: too much, or too little."""
    shifted: Floats
    """Its level, against the day before's."""
    broken: Floats
    """A step at its seam or within it, which the movement around does not explain."""
    misshapen: Floats
    """Its course through the day, where the input keeps to one."""
    rescaled: Floats
    """Its size and its movement together, where both have kept high, or low, for some days."""
    frozen: Mask
    faint: Mask
    """Far smaller than the input has been, which its range alone cannot show if that nears 0."""


class Habits(BaseModel):
    """What the sound pieces of one input were like."""

    high: Usual
    low: Usual
    """Of the negated values, as is `smooth`."""
    rough: Usual
    smooth: Usual
    """These two are of the logarithm of roughness."""
    large: Usual
    small: Usual
    """These two are of the least scale in some days, and of the least negated scale."""
    shift: Usual
    seam: Usual
    leap: Usual
    """The seam as a share of the values there, which shows a factor even at a low level."""
    jump: Usual
    shape: Usual
    by_hour: list[float]
    size: float
    least_size: float
    still_hours: float
    repeats: bool
    rests_at: list[float]
    """The bounds at which it has often spent most of a day, as direct sunshine does at 0."""

    @classmethod
    def of(cls, pieces: Pieces, sound: Mask) -> "Habits":
        """From at least one sound piece."""
        joined = sound & np.r_[True, sound[:-1]]
        level, moves = float(np.median(pieces.level[sound])), pieces.log_rough[sound]
        least = (
            float(np.quantile(pieces.high[sound], 0.9) - np.quantile(pieces.low[sound], 0.1)) / 4
        )
        rough = Usual.of(moves, least=_ROUGH_SPREAD)
        by_hour = np.nan_to_num(mean_known(pieces.by_hour[sound], axis=0))
        sizes = np.sort(pieces.size[sound])
        size = float(np.median(sizes))
        # In a shorter history, the next season would pass for another unit.
        scale = np.where(sound & (len(sizes) >= _TWO_SEASONS), _log_scale(pieces), np.nan)
        return cls(
            high=Usual.of(pieces.high[sound], level, least),
            low=Usual.of(-pieces.low[sound], -level, least),
            rough=rough,
            smooth=Usual.of(-moves, least=_ROUGH_SPREAD),
            large=Usual.of(_least_in_a_row(scale), least=_SCALE_SPREAD),
            small=Usual.of(_least_in_a_row(-scale), least=_SCALE_SPREAD),
            shift=Usual.of(pieces.shift[joined], 0),
            seam=Usual.of(_seam(pieces, rough)[joined], 0),
            leap=Usual.of(_leap(pieces, size)[joined], 0),
            jump=Usual.of(_jump(pieces, rough)[sound], 0),
            shape=Usual.of(_unlike(pieces, by_hour)[sound], 0, least=0.15 + 5 / len(sizes)),
            by_hour=by_hour.tolist(),
            size=size,
            least_size=sizes[_rank_of_edge(len(sizes)) - 1],
            still_hours=_longest_habit(pieces.still[sound]),
            repeats=_longest_habit(pieces.repeats[sound]) > 0,
            rests_at=_bounds_often_rested_at(pieces.low[sound], pieces.high[sound]),
        )

    def oddness(self, pieces: Pieces) -> Oddness:
        """How far each piece is from these habits."""
        moves = pieces.log_rough
        too_long = min(max(3 * self.still_hours, _STILL_HOURS), _WHOLE_DAY_HOURS)
        frozen = (pieces.still >= too_long) & (self.still_hours < _WHOLE_DAY_HOURS)
        frozen |= (pieces.repeats > 0) & (not self.repeats)
        resting = is_among(pieces.low, self.rests_at) | is_among(pieces.high, self.rests_at)
        resting &= pieces.high - pieces.low <= _FAINT * self.high.width
        seam = self.seam.oddness(_seam(pieces, self.rough))
        seam = np.fmax(seam, self.leap.oddness(_leap(pieces, self.size)))
        # Near 0 °C any step is a large share, and in a smooth feed any step is unusual.
        seam = np.minimum(seam, pieces.seam / (_LEAST_BREAK * self.high.width + 1e-300))
        scale = _log_scale(pieces)
        lasting = np.fmax(
            self.large.oddness(_least_in_a_row(scale)), self.small.oddness(_least_in_a_row(-scale))
        )
        return Oddness(
            beyond=np.fmax(self.high.oddness(pieces.high), self.low.oddness(-pieces.low)),
            restless=np.fmax(self.rough.oddness(moves), self.smooth.oddness(-moves)),
            shifted=self.shift.oddness(pieces.shift),
            # Where nothing came before, a break can be neither seen nor ruled out.
            broken=np.fmax(first_known(seam, 0.75), self.jump.oddness(_jump(pieces, self.rough))),
            misshapen=_unlike(pieces, np.array(self.by_hour)) / (self.shape.width or np.nan),
            rescaled=_in_a_row(np.fmax, lasting[::-1])[::-1],
            frozen=frozen & ~resting,
            faint=(pieces.size < _FAINT * self.least_size) & ~resting,
        )


def _bounds_often_rested_at(low: Floats, high: Floats) -> list[float]:
    """From each piece's quartiles. Pieces of just one value may be frozen, so they do not count."""
    near = (high > low) & (high - low <= _NEARLY_AT_REST * (high.max() - low.min()))
    edges = ((low, low.min()), (high, high.max()))
    return [float(bound) for edge, bound in edges if (near & (edge == bound)).sum() >= _OFTEN]


def _log_scale(pieces: Pieces) -> Floats:
    """What a change of unit moves by the logarithm of its factor."""
    return (pieces.log_rough + np.log(pieces.size + 1e-300)) / 2


def _in_a_row(choose: np.ufunc, values: Floats) -> Floats:
    """For each piece, the choice among its value and those of the few before it."""
    chosen = values
    for _ in range(_DAYS_IN_A_ROW - 1):
        chosen = choose(values, lagged(chosen))
    return chosen


def _least_in_a_row(values: Floats) -> Floats:
    return _in_a_row(np.minimum, values)


def _rank_of_edge(count: int) -> int:
    return max(min(_OFTEN, count // 8 + 1), round((1 - _EDGE) * count))


def _seam(pieces: Pieces, rough: Usual) -> Floats:
    """A wild day may end wildly, so a seam is measured against the piece before it."""
    wildness = np.exp(lagged(pieces.log_rough) - rough.centre)
    return pieces.seam / np.sqrt(np.fmax(wildness, 1))


def _leap(pieces: Pieces, size: float) -> Floats:
    return pieces.seam / (pieces.at_seam + 0.3 * size + 1e-300)


def _jump(pieces: Pieces, rough: Usual) -> Floats:
    return pieces.jump / np.fmax(np.exp(pieces.log_rough - rough.centre), 1)


def _unlike(pieces: Pieces, by_hour: Floats) -> Floats:
    """1 less the correlation with the usual course of a day, for pieces that cover most of one."""
    known, own = np.isfinite(pieces.by_hour), or_zero(pieces.by_hour)
    size = np.sqrt((own**2).sum(axis=1) * (known @ by_hour**2))
    return 1 - own @ by_hour / np.where((size > 0) & (known.sum(axis=1) >= 8), size, np.nan)


def _longest_habit(values: Floats) -> float:
    """The most that is reached often. Days in a row with the same figure are one occasion."""
    values = values[np.isfinite(values)]
    if not len(values):
        return 0.0
    occasions = np.sort(values[np.diff(values, prepend=-1) != 0])
    return float(max(occasions[-min(_OFTEN, len(occasions))], np.median(values)))
