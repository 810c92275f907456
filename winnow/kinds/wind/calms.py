"""Calms, in which a farm makes exactly nothing for hours on end."""

from winnow.kinds.parts.plants import output_shares
from winnow.schemas.durations import DAY
from winnow.timeline.history import History

LEAST_OUTPUT = "least_output"
"""The figure of `history.site` below which a forecast, as a share of capacity, is 0."""
_TRICKLE = 0.01
_FEWEST_DAYS = 20
"""More than one forecast reads, so that only a training learns it, and from several calms."""


def learn_least_output(history: History) -> dict[str, float]:
    """A hundredth of capacity, for a farm that stands still more often than it makes a trickle.

    A blend's quantile is 0 only if every model's is. One that is a hair above 0 misses each reading
    of a calm, and no calibration mends that: the quantiles below it are a hair above 0 too.
    """
    starts = history.readings.final().time
    if len(starts) * history.grid.step < _FEWEST_DAYS * DAY:
        return {}
    shares = output_shares(history, starts, history.as_of)
    still, trickling = (shares <= 0).sum(), ((shares > 0) & (shares < _TRICKLE)).sum()
    return {LEAST_OUTPUT: _TRICKLE} if still > trickling else {}
