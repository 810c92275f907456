"""Hold an input against what is possible at each of its times, where the kind knows that.

Sunshine is nothing at night, and may fall to a tenth from one day to the next. Its habits
therefore say little, but the sun's path says much.
"""

import numpy as np

from winnow.forecaster.guard.pieces import Pieces
from winnow.forecaster.guard.verdicts import Verdict
from winnow.kinds.registry import kind_of
from winnow.timeline.arrays import Ints
from winnow.timeline.history import History

_AT_THE_TOP = 0.94
_TOO_MANY, _FEWEST = 0.08, 2
"""The share, and the number, of a piece's values above the envelope that condemn it.

It is below the envelope only if its mean is, since a weather model may well black out some hours.
"""


def by_envelope(history: History, name: str, pieces: Pieces, by_habits: Ints) -> Ints:
    """Each piece's Verdict. With an envelope, habits only tell whether a piece has frozen."""
    track = history.drivers[name]
    envelope = kind_of(history.series).quality.envelope(history, name, track.time)
    if envelope is None or pieces.slow:
        return by_habits
    above, spare, room, count = (
        np.bincount(pieces.of_version, weights, len(by_habits))
        for weights in (track.value > envelope[1], track.value - envelope[0], envelope[1], None)
    )
    impossible = (above >= np.maximum(_FEWEST, _TOO_MANY * count)) | (spare < 0)
    # It may well rest at either end, as cloud does under a clear sky and an overcast one.
    rests = (pieces.low <= 0) | (pieces.high >= _AT_THE_TOP * room / np.maximum(count, 1))
    frozen = (by_habits == Verdict.FROZEN) & ((pieces.repeats > 0) | ~rests)
    return np.select([impossible, frozen], [Verdict.IMPOSSIBLE, Verdict.FROZEN], Verdict.SOUND)
