"""Which of a pool's models are due to be trained again."""

import numpy as np

from winnow.forecaster.pool import Pool
from winnow.forecaster.state import State
from winnow.forecaster.state.fits import Fit, Training
from winnow.forecaster.state.records import record_in_use
from winnow.kinds.candidates import candidates
from winnow.models.model import Model
from winnow.schemas.durations import DAY, HOUR
from winnow.timeline.grid import Grid

_YOUNG_GROWTH = 0.2
"""A young series is refitted whenever its days have grown by this share."""
_PRUNE_WORTH_A_REFIT = 0.12
_LOSERS_WAIT = 4
"""A model without weight is refitted this many times more rarely."""


def models_due(
    state: State,
    pool: Pool,
    product: str,
    earlier: Training,
    pruned: set[tuple[str, int]],
    at: int,
    newest_reading: int,
) -> list[type[Model]]:
    """Those that have no fit, have waited their time, or have since lost many days to pruning."""
    first = pool.members[0]
    competing, record = candidates(first, product), record_in_use(state, first, product)
    weights = record.take(record.lead == 0).weights(np.ones(len(competing), bool))
    days_a_period = max(1, Grid.of(first).months * 30)

    def is_due(model: type[Model], weight: float) -> bool:
        last, fit = earlier.models.get(model.name), state.find(Fit, pool.key, product, model.name)
        if last is None or fit is None or fit.error:
            return True
        if len(pruned ^ last.pruned) > _PRUNE_WORTH_A_REFIT * last.days * len(pool.members):
            return True
        usual = model.refit_days * (1 if weight else _LOSERS_WAIT)
        days = min(usual, _YOUNG_GROWTH * last.days * days_a_period)
        # Half a day short, so that a clock change or an early first training skips no refit.
        return newest_reading > last.at and at - last.at >= days * DAY - 12 * HOUR

    return [m for m, w in zip(competing, weights, strict=True) if m.min_days and is_due(m, w)]
