"""What may become of a forecast beyond what the models say: another level, or no doubt at all."""

import numpy as np

from winnow.forecaster.guard.levels import Levels, beyond_notices, period_seconds
from winnow.kinds.registry import kind_of
from winnow.models.samples import Targets
from winnow.schemas.durations import HOUR
from winnow.timeline.arrays import Floats
from winnow.timeline.history import History

_READINGS_FADE_HOURS = 5
_DOUBT_OF_A_NEW_LEVEL, _ENDS_WITH_ITS_LINK = 0.05, 0.8
_USUAL_LAG_DAYS = 2
_DAYS_ALIKE, _YEARS_ALIKE = 14, 6


def level_mixture(
    history: History, levels: Levels, targets: Targets, link_is_back: bool
) -> tuple[Floats, Floats]:
    """The multiples of the models' forecast that each row may come to, and their chances.

    Both are (multiples, n). A new level may be misjudged, and may not last.
    """
    count, unsettled, now = len(targets.start), levels.is_unsettled(history), levels.factors[-1]
    if not (unsettled or levels.chances):
        return np.ones((1, count)), np.ones((1, count))
    period = period_seconds(history)
    age = max(levels.known_until - levels.since[-1], 0) / period if unsettled else 1.0
    ahead = (targets.end - levels.known_until).clip(1) / period
    doubt = _DOUBT_OF_A_NEW_LEVEL / max(age, 1)
    possible = levels.chances or [(now * (1 - doubt), 1.0), (now, 2.0), (now * (1 + doubt), 1.0)]
    factors, chances = np.array(possible).T
    # Most departures are over within a day. One that has lasted is the likelier to go on.
    ends = np.maximum(np.exp(-1.3 * age), 0.25 * ahead / (age + ahead)) * -np.expm1(-3 * ahead)
    ends *= 0.2 if now in levels.factors[:-1] and not levels.chances else 1  # It is a return.
    ends = np.maximum(ends, _ENDS_WITH_ITS_LINK * link_is_back)
    if (
        levels.chances
        and (unseen := (history.as_of - levels.known_until) / period) > _USUAL_LAG_DAYS
    ):
        # A farm gets mended. Once it is out of sight, a fault lasts about as long again as it had.
        ends = 1 - (1 - ends) * (age + 1) / (age + 1 + unseen - _USUAL_LAG_DAYS)
    factors = np.r_[factors, levels.before() if unsettled else 1][:, None] * np.ones(count)
    if levels.chances and now:
        # For the next few hours, the models follow the newest readings by themselves.
        factors = now + (factors - now) * -np.expm1(-ahead * period / _READINGS_FADE_HOURS / HOUR)
    chances = np.r_[np.outer(chances / chances.sum(), 1 - ends), ends[None]]
    return beyond_notices(history, targets.start, factors), chances


def never_varied(history: History, targets: Targets) -> Floats:
    """The value that each row has always had at that time of day or year; NaN for most."""
    grid, starts = history.grid, targets.start[:, None]
    if not kind_of(history.series).quality.repeats_itself:
        return np.full(len(starts), np.nan)
    if grid.months:
        then = grid.shift(starts, -12 * np.arange(1, _YEARS_ALIKE + 1))
    else:
        then = grid.days_earlier(starts, targets.lead[:, None] + np.arange(1, _DAYS_ALIKE + 2))
    past = history.delivered.at(then, history.as_of)
    low, high = np.fmin.reduce(past, axis=1), np.fmax.reduce(past, axis=1)
    # Two empty Augusts are a habit. Two equal ones may be a figure that was carried forward.
    enough = np.where(low == 0, 2, _YEARS_ALIKE - 2) if grid.months else _DAYS_ALIKE - 2
    return np.where((low == high) & (np.isfinite(past).sum(axis=1) >= enough), low, np.nan)
