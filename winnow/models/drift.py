"""Whether forecast errors have grown."""

import numpy as np

from winnow.models.record import Record

_RECENT_DAYS = 14
_USUAL_DAYS = 28
_STANDARD_ERRORS = 4


def error_growth(record: Record) -> float:
    """The last two weeks' loss over the earlier one; 1 where chance could explain the change."""
    losses = record.losses[record.lead == 0]
    if len(losses) < _RECENT_DAYS + _USUAL_DAYS:
        return 1.0
    usable = losses[:, np.isfinite(losses).all(axis=0)]
    daily = usable[:, usable[:-_RECENT_DAYS].mean(axis=0).argmin()]
    usual, recent = daily[:-_RECENT_DAYS], daily[-_RECENT_DAYS:]
    # The median too, because one storm or price spike is not a drift.
    growth = min(
        recent.mean() / (usual.mean() + 1e-12), np.median(recent) / (np.median(usual) + 1e-12)
    )
    chance = _STANDARD_ERRORS * usual.std() / np.sqrt(_RECENT_DAYS)
    return float(growth) if recent.mean() - usual.mean() > chance else 1.0
