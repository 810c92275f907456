"""Whether forecast errors have grown."""

import numpy as np

from winnow.forecaster.record import Record
from winnow.timeline.arrays import Floats

_RECENT_DAYS = 14
_USUAL_DAYS = 28
_STANDARD_ERRORS = 4
_LAST_DAYS, _FEWEST_DAYS, _FAR_OUT = 2, 14, 2.5


def error_growth(record: Record) -> float:
    """The last two weeks' loss as a multiple of the earlier; 1 where chance could explain it."""
    if (record.lead == 0).sum() < _RECENT_DAYS + _USUAL_DAYS:
        return 1.0
    usual, recent = _daily_losses(record, _RECENT_DAYS)
    # The median too, because one storm or price spike is not a drift.
    growth = min(
        recent.mean() / (usual.mean() + 1e-12), np.median(recent) / (np.median(usual) + 1e-12)
    )
    chance = _STANDARD_ERRORS * usual.std() / np.sqrt(_RECENT_DAYS)
    return float(growth) if recent.mean() - usual.mean() > chance else 1.0


def error_leap(record: Record, today: int) -> float:
    """The last two days' loss as a multiple of the usual; 1 unless both far pass a bad day's."""
    days = record.day[record.lead == 0]
    if len(days) < _LAST_DAYS + _FEWEST_DAYS or days[-_LAST_DAYS] < today - 2 * _LAST_DAYS:
        return 1.0
    usual, last = _daily_losses(record, _LAST_DAYS)
    is_leap = last.min() > _FAR_OUT * np.quantile(usual, 0.9) and usual.mean() > 0
    return float(last.min() / usual.mean()) if is_leap else 1.0


def _daily_losses(record: Record, newest: int) -> tuple[Floats, Floats]:
    """The loss of each earlier day, and of the newest, by the blend that was best earlier."""
    losses = record.losses[record.lead == 0]
    usable = losses[:, np.isfinite(losses).all(axis=0)]
    daily = usable[:, usable[:-newest].mean(axis=0).argmin()]
    return daily[:-newest], daily[-newest:]
